using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Warren.Binding;
using Warren.FixedPoint;
using Warren.Orders;

namespace Warren.Values
{
    /// <summary>What a type is defined as.</summary>
    internal enum Use { Kind, Message, Objects }

    /// <summary>
    /// Turns a type and its attributes into a codec, and into fields as the core reads them.
    /// What a definition means, and whether it is allowed, is left to the core.
    /// </summary>
    internal sealed class Describer
    {
        // One more than the core allows, so that it is the core that words the refusal.
        private const int MaxDepth = 9;

        private const string Remedy = "use an array, a struct or an IToken, or mark the field [NotSent]";

        private static readonly Dictionary<TypeCode, string> Numbers = new()
        {
            [TypeCode.Boolean] = "bool", [TypeCode.Single] = "float32", [TypeCode.Double] = "float64", [TypeCode.Char] = "uint16",
            [TypeCode.SByte] = "int8", [TypeCode.Int16] = "int16", [TypeCode.Int32] = "int32", [TypeCode.Int64] = "int64",
            [TypeCode.Byte] = "uint8", [TypeCode.UInt16] = "uint16", [TypeCode.UInt32] = "uint32", [TypeCode.UInt64] = "uint64",
        };

        // Warren's vectors, and by the same names those of Unity, Godot, MonoGame and System.Numerics.
        private static readonly Dictionary<string, (string Type, string Components)> Vectors = new()
        {
            [nameof(Vec2)] = ("vec2", "XY"), [nameof(Vec3)] = ("vec3", "XYZ"), [nameof(Quat)] = ("quat", "XYZW"),
            ["Vector2"] = ("vec2", "XY"), ["Vector3"] = ("vec3", "XYZ"), ["Quaternion"] = ("quat", "XYZW"),
        };

        // Engines' types that travel as structs of these numbers, though not all their fields are public.
        private static readonly Dictionary<string, string> Tuples = new()
        {
            ["Vector2Int"] = "XY", ["Vector3Int"] = "XYZ", ["Vector2I"] = "XY", ["Vector3I"] = "XYZ", ["Color"] = "RGBA", ["Color32"] = "RGBA",
        };

        // What a file of definitions calls Warren's other types.
        private static readonly Dictionary<Type, string> Library = new()
        {
            [typeof(MemberId)] = "memberId", [typeof(NetEntityId)] = "entityId", [typeof(UnitId)] = "unitId",
            [typeof(UnitCollection)] = "units", [typeof(Num)] = "fixed", [typeof(NumVec2)] = "fixedVec2",
        };

        private readonly Output output;
        private readonly Use use;

        private Describer(Output output, Use use) => (this.output, this.use) = (output, use);

        /// <summary>Writes the fields of a struct or a token, which the game calls name.</summary>
        public static Codec Describe(Output output, string name, Type type, Use use)
        {
            var describer = new Describer(output, use);
            var root = new Field(name, name, type, Array.Empty<FieldAttribute>(), 0, false);
            if (IsToken(type))
            {
                output.Count(1);
                return describer.Describe(new Field("value", name, type, root.Marks, 0, false));
            }
            if (!IsStruct(type)) throw root.Refuse($"type {type} is not a struct or an IToken");
            return describer.Members(root);
        }

        private static bool IsToken(Type type) => typeof(IToken).IsAssignableFrom(type);

        private static bool IsStruct(Type type) => type.IsValueType && !type.IsPrimitive && !type.IsEnum && type != typeof(Num) && Layout.IsPlain(type);

        private Codec Describe(Field field)
        {
            Type type = field.Type;
            if (field.Depth > MaxDepth) throw field.Refuse("it is nested too deep, or recursive; make it an IToken");
            if (IsToken(type)) return Token(field);
            if (type.IsSZArray) return Sequence(field);
            if (type == typeof(string))
            {
                Begin(field, "string", field.MaxLength).Count(0);
                return new StringCodec(field.MaxLength);
            }
            TypeCode code = type == typeof(Num) ? TypeCode.Int64 : Type.GetTypeCode(type);
            if (Numbers.TryGetValue(code, out string number))
            {
                Begin(field, number).Count(0);
                BoundsAttribute? bounds = field.Find<BoundsAttribute>();
                return code is TypeCode.Int64 or TypeCode.UInt64 ? new WideCodec(code == TypeCode.Int64, bounds) : new NumberCodec(code, bounds, field.Moving);
            }
            if (!IsStruct(type) || code != TypeCode.Object) throw field.Refuse($"type {type} cannot be sent; {Remedy}");
            if (Vector(field, type) is var (name, codec))
            {
                Begin(field, name).Count(0);
                return codec;
            }
            if (Tuple(field) is { } tuple) return tuple;
            Begin(field, "struct");
            return Members(field);
        }

        /// <summary>Writes all of a field but the fields that it holds.</summary>
        private Output Begin(Field field, string type, int length = 0, bool tuple = false)
        {
            bool sequence = type is "slice" or "array";
            if (!sequence && field.Has<FixedLengthAttribute>()) throw field.Refuse("[FixedLength] is for arrays");
            if (type is not ("slice" or "string") && field.Has<MaxLengthAttribute>()) throw field.Refuse("[MaxLength] is for strings, and arrays with no [FixedLength]");

            Field ranged = sequence || tuple ? Field.Plain : field; // their ranges are their elements'
            BoundsAttribute? bounds = ranged.Find<BoundsAttribute>();
            AngleAttribute? angle = ranged.Find<AngleAttribute>();
            PositionAttribute? position = field.Find<PositionAttribute>();
            if (angle?.Bits < 1) throw field.Refuse("an angle needs 1 to 32 bits");
            output.Text(field.Name).Text(type).Text(field.Role).Text(bounds?.Min).Text(bounds?.Max).Text(ranged.Find<StepAttribute>()?.Step);
            string typeName = Library.TryGetValue(field.Type, out string library) ? "warren." + library : type is "struct" or "token" ? field.Type.Name.Split('`')[0] : "";
            output.Text(position?.PlaneXY == true ? "xy" : "").Text(position?.SpeedText).Text(field.Declared).Text(typeName);
            return output.Bool(angle != null).I64(angle?.Bits ?? 0).I64(length);
        }

        private TokenCodec Token(Field field)
        {
            Type type = field.Type;
            const BindingFlags any = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
            if (!type.IsValueType && (type.IsAbstract || type.GetConstructor(any, null, Type.EmptyTypes, null) == null))
            {
                throw field.Refuse($"token {type} needs a constructor with no parameters, which trimming must keep");
            }
            if (!IsAllPlain(type)) throw field.Refuse($"token {type} holds a nullable value, a pointer or a buffer, so it must be a class");
            Synchronous.Require(type);
            Begin(field, "token").Count(0);
            return new TokenCodec(field.Path, type, use);
        }

        private static bool IsAllPlain(Type type) =>
            Layout.IsPlain(type) && (!type.IsValueType || type.IsPrimitive || Layout.FieldsOf(type).All(f => IsAllPlain(f.FieldType)));

        private Codec Sequence(Field field)
        {
            Type elementType = field.Type.GetElementType();
            int? fixedLength = field.Find<FixedLengthAttribute>()?.Length;
            if (fixedLength < 0) throw field.Refuse("a length cannot be negative");
            Begin(field, fixedLength == null ? "slice" : "array", fixedLength ?? field.MaxLength).Count(1);

            FieldAttribute[] ranges = field.Ranges;
            if (fixedLength == null && elementType.IsEnum && Type.GetTypeCode(elementType) == TypeCode.Byte && !field.Has<BoundsAttribute>())
            {
                ranges = ranges.Append(new BoundsAttribute(0, byte.MaxValue)).ToArray(); // or the core would take them for a byte[]
            }
            Codec element = Describe(field.Element(ranges, field.Moving && fixedLength != null));
            return fixedLength == null && elementType == typeof(byte) && ranges.Length == 0
                ? new BytesCodec(field.MaxLength)
                : new ArrayCodec(field.Path, elementType, element, field.MaxLength, fixedLength);
        }

        private static (string Type, Codec Codec)? Vector(Field field, Type type)
        {
            FieldInfo[] fields = Layout.FieldsOf(type);
            if (type == typeof(WorldRect))
            {
                return ("rect", new StructCodec(fields.OrderBy(f => f.Name != nameof(WorldRect.Min))
                    .Select(f => (Layout.OffsetOf(f), Vector(field, f.FieldType)!.Value.Codec)).ToArray()));
            }
            if (!Vectors.TryGetValue(type.Name, out var vector) || fields.Length != vector.Components.Length) return null;
            var components = new List<(int, Codec)>();
            foreach (char name in vector.Components)
            {
                FieldInfo? component = Array.Find(fields, f => f.Name.Equals(name.ToString(), StringComparison.OrdinalIgnoreCase));
                TypeCode code = Type.GetTypeCode(component?.FieldType);
                if (code is not (TypeCode.Single or TypeCode.Double)) return null;
                components.Add((Layout.OffsetOf(component!), new NumberCodec(code, field.Find<BoundsAttribute>(), field.Moving)));
            }
            return (vector.Type, new StructCodec(components.ToArray()));
        }

        private StructCodec? Tuple(Field field)
        {
            if (!Tuples.TryGetValue(field.Type.Name, out string names)) return null;
            FieldInfo[] fields = Layout.FieldsOf(field.Type);
            FieldInfo[] components = names.SelectMany(name => fields.Where(f => Holds(f, name))).ToArray();

            // A game's own type of such a name may hold more, or have attributes. Unity's Color32 lays a private int over its bytes.
            bool holdsMore = fields.Except(components).Any(f => f.IsPublic || !field.Type.IsExplicitLayout);
            if (components.Length != names.Length || holdsMore || components.Any(f => !f.FieldType.IsPrimitive || f.IsDefined(typeof(FieldAttribute)))) return null;

            Begin(field, "struct", tuple: true).Count(names.Length);
            return new StructCodec(components.Select((component, i) =>
            {
                var number = new Field($"{names[i]}", $"{field.Path}.{names[i]}", component.FieldType, field.Ranges, field.Depth + 1, field.Moving);
                return (Layout.OffsetOf(component), Describe(number));
            }).ToArray());
        }

        /// <summary>Whether a field is the component X, say, which Unity calls x or m_X.</summary>
        private static bool Holds(FieldInfo field, char component) =>
            field.Name.Equals($"{component}", StringComparison.OrdinalIgnoreCase) || field.Name == $"m_{component}";

        private StructCodec Members(Field parent)
        {
            var sent = new List<(FieldInfo Info, Field Field)>();
            foreach (FieldInfo info in Layout.FieldsOf(parent.Type))
            {
                PropertyInfo? property = PropertyOf(info);
                string name = property?.Name ?? info.Name;
                FieldAttribute[] marks = info.GetCustomAttributes<FieldAttribute>()
                    .Concat(property?.GetCustomAttributes<FieldAttribute>() ?? Enumerable.Empty<FieldAttribute>()).ToArray();
                var field = new Field(name, $"{parent.Path}.{name}", info.FieldType, marks, parent.Depth + 1, parent.Moving);
                if (field.Has<NotSentAttribute>()) continue;
                if (!(property?.GetMethod?.IsPublic ?? info.IsPublic))
                {
                    throw field.Refuse($"the field is not public; make it so, mark it [NotSent], or if {parent.Type} is not yours, send numbers in its place");
                }
                sent.Add((info, field));
            }
            output.Count(sent.Count);
            return new StructCodec(sent.Select(member =>
            {
                Codec codec = Describe(member.Field); // which refuses a type whose offset cannot be found
                return (Layout.OffsetOf(member.Info), codec);
            }).ToArray());
        }

        /// <summary>The auto-property that a field backs, if any.</summary>
        private static PropertyInfo? PropertyOf(FieldInfo field)
        {
            const string suffix = ">k__BackingField";
            return field.Name.EndsWith(suffix, StringComparison.Ordinal)
                ? field.DeclaringType.GetProperty(field.Name[1..^suffix.Length], BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
                : null;
        }
    }
}
