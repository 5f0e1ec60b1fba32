using System;
using System.Collections.Generic;
using System.Linq;

namespace Warren.Values
{
    /// <summary>A field, or an array's element, and what its attributes say.</summary>
    internal sealed class Field
    {
        public static readonly Field Plain = new("", "", typeof(void), Array.Empty<FieldAttribute>(), 0, false);

        // How many of the field's own arrays this is inside.
        private readonly int arrays;

        public Field(string name, string path, Type type, FieldAttribute[] marks, int depth, bool withinMotion, int arrays = 0)
        {
            (Declared, Path, Type, Marks, Depth, this.arrays) = (name, path, type, marks, depth, arrays);
            Name = Find<NamedAttribute>()?.Name ?? name;
            Role = Has<PositionAttribute>() ? "position" : Has<MotionAttribute>() ? "motion" : "";
            Moving = withinMotion || Role != "";
            if (Has<HandoverAttribute>()) Role = Only("handover");
            if (Has<PrivateAttribute>()) Role = Only("private");
            if (Has<PressAttribute>()) Role = Only("press");
            if (Has<MaxLengthAttribute>() && MaxLength < 1) throw Refuse("[MaxLength] must be above zero");
            if (marks.OfType<ExtentAttribute>().Any(a => a.Depth < 0 || (a.Depth > arrays && !type.IsSZArray))) throw Refuse("a length has a Depth at which there are no elements");
            if (Own<MaxLengthAttribute>().Count() > 1 || Own<FixedLengthAttribute>().Count() > 1) throw Refuse("a length is given twice");
        }

        /// <summary>In the schema.</summary>
        public string Name { get; }

        /// <summary>In the program.</summary>
        public string Declared { get; }

        /// <summary>From the definition's name on, for messages.</summary>
        public string Path { get; }

        public Type Type { get; }

        public FieldAttribute[] Marks { get; }

        public int Depth { get; }

        public string Role { get; }

        /// <summary>Its floats are smoothed.</summary>
        public bool Moving { get; }

        /// <summary>0 is none.</summary>
        public int MaxLength => Find<MaxLengthAttribute>()?.Length ?? 0;

        /// <summary>The marks that an array or a colour passes on to its numbers.</summary>
        public FieldAttribute[] Ranges => Array.FindAll(Marks, a => a is BoundsAttribute or StepAttribute or AngleAttribute);

        public T? Find<T>() where T : FieldAttribute => Own<T>().FirstOrDefault();

        public bool Has<T>() where T : FieldAttribute => Find<T>() != null;

        /// <summary>An array's element, with these ranges and the lengths that are meant for it.</summary>
        public Field Element(FieldAttribute[] ranges, bool moving) => new(
            "", Path + "[]", Type.GetElementType(), ranges.Concat(Marks.Where(a => a is ExtentAttribute extent && extent.Depth > arrays)).ToArray(), Depth + 1, moving, arrays + 1);

        public SchemaException Refuse(string why) => new($"warren: {Path}: {why}");

        private IEnumerable<T> Own<T>() where T : FieldAttribute => Marks.OfType<T>().Where(a => a is not ExtentAttribute extent || extent.Depth == arrays);

        private string Only(string role) => Role == "" ? role : throw Refuse($"{role} contradicts {Role}");
    }
}
