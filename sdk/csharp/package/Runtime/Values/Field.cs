using System;
using System.Linq;

namespace Warren.Values
{
    /// <summary>A field, or an array's element, and what its attributes say.</summary>
    internal sealed class Field
    {
        public static readonly Field Plain = new("", "", typeof(void), Array.Empty<FieldAttribute>(), 0, false);

        public Field(string name, string path, Type type, FieldAttribute[] marks, int depth, bool withinMotion)
        {
            (Path, Type, Marks, Depth) = (path, type, marks, depth);
            Name = Find<NamedAttribute>()?.Name ?? name;
            Role = Has<PositionAttribute>() ? "position" : Has<MotionAttribute>() ? "motion" : "";
            Moving = withinMotion || Role != "";
            if (Has<HandoverAttribute>()) Role = Only("handover");
            if (Has<PrivateAttribute>()) Role = Only("private");
            if (Has<PressAttribute>()) Role = Only("press");
            if (Has<MaxLengthAttribute>() && MaxLength < 1) throw Refuse("[MaxLength] must be above zero");
        }

        /// <summary>In the schema.</summary>
        public string Name { get; }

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

        public T? Find<T>() where T : FieldAttribute => Marks.OfType<T>().FirstOrDefault();

        public bool Has<T>() where T : FieldAttribute => Find<T>() != null;

        public SchemaException Refuse(string why) => new($"warren: {Path}: {why}");

        private string Only(string role) => Role == "" ? role : throw Refuse($"{role} contradicts {Role}");
    }
}
