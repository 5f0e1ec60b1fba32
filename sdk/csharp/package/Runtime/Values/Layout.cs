using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Warren.Values
{
    /// <summary>
    /// Finds where the runtime has put a struct's fields, by marking one and looking for the mark.
    /// Marshal.OffsetOf would not do: it tells of the native layout, which differs.
    /// </summary>
    internal static unsafe class Layout
    {
        private static readonly object Mark = new();

        /// <summary>A number or a reference, somewhere in a struct. A reference has no size.</summary>
        public readonly struct Leaf
        {
            public readonly int Offset, Size;

            public Leaf(int offset, int size) => (Offset, Size) = (offset, size);
        }

        public static FieldInfo[] FieldsOf(Type type) => type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);

        /// <summary>Whether reflection shows all of a type's memory, and boxes it as it is.</summary>
        public static bool IsPlain(Type type) =>
            !type.IsPointer && (!type.IsValueType || type.IsPrimitive || (Nullable.GetUnderlyingType(type) == null &&
                !type.CustomAttributes.Any(a => a.AttributeType.Name is nameof(UnsafeValueTypeAttribute) or "InlineArrayAttribute")));

        /// <summary>Where an array's elements start, and how far apart they are.</summary>
        public static (int First, int Stride) Elements(Array pair)
        {
            fixed (byte* start = &Place.Start(pair))
            {
                byte* first = (byte*)Marshal.UnsafeAddrOfPinnedArrayElement(pair, 0), second = (byte*)Marshal.UnsafeAddrOfPinnedArrayElement(pair, 1);
                return ((int)(first - start), (int)(second - first));
            }
        }

        public static int OffsetOf(FieldInfo field)
        {
            object box = RuntimeHelpers.GetUninitializedObject(field.DeclaringType);
            if (!field.FieldType.IsValueType) return OffsetOfReference(field, box);
            foreach (Leaf leaf in Leaves(field.FieldType))
            {
                object marked = RuntimeHelpers.GetUninitializedObject(field.FieldType);
                if (leaf.Size == 0) Place.ReferenceAt(marked, leaf.Offset) = Mark;
                else fixed (byte* start = &Place.Start(marked)) start[leaf.Offset] = 1;
                field.SetValue(box, marked);
                return FindMark(box, leaf) - leaf.Offset;
            }
            return 0; // it holds nothing
        }

        /// <summary>Everything in a value of a type, private or not, but for what is not plain.</summary>
        public static IEnumerable<Leaf> Leaves(Type type)
        {
            if (!type.IsValueType || type.IsPrimitive)
            {
                yield return new Leaf(0, type.IsValueType ? SizeOf(type) : 0);
                yield break;
            }
            foreach (FieldInfo field in FieldsOf(type).Where(f => IsPlain(f.FieldType)))
            {
                int offset = OffsetOf(field);
                foreach (Leaf leaf in Leaves(field.FieldType)) yield return new Leaf(offset + leaf.Offset, leaf.Size);
            }
        }

        public static void Copy(Leaf[] leaves, in Place from, in Place to)
        {
            foreach (Leaf leaf in leaves)
            {
                if (leaf.Size == 0) to.Plus(leaf.Offset).Reference = from.Plus(leaf.Offset).Reference;
                else Buffer.MemoryCopy(from.Address + leaf.Offset, to.Address + leaf.Offset, leaf.Size, leaf.Size);
            }
        }

        /// <summary>Tries each word in turn. The collector ignores the mark in a word that is not a reference.</summary>
        private static int OffsetOfReference(FieldInfo field, object box)
        {
            for (int offset = 0; ; offset += IntPtr.Size)
            {
                Place.ReferenceAt(box, offset) = Mark;
                bool found = field.GetValue(box) != null;
                Place.ReferenceAt(box, offset) = null;
                if (found) return offset;
            }
        }

        private static int FindMark(object box, Leaf leaf)
        {
            int offset = 0;
            fixed (byte* start = &Place.Start(box))
            {
                if (leaf.Size == 0) while (*(IntPtr*)(start + offset) == IntPtr.Zero) offset += IntPtr.Size;
                else while (start[offset] == 0) offset++;
            }
            return offset;
        }

        private static int SizeOf(Type primitive) => Type.GetTypeCode(primitive) switch
        {
            TypeCode.Boolean => sizeof(bool),
            TypeCode.Char => sizeof(char),
            _ => Marshal.SizeOf(primitive),
        };
    }
}
