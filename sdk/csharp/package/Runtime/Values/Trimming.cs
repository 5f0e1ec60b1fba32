using System.Diagnostics.CodeAnalysis;

namespace Warren.Values
{
    internal static class Trimming
    {
        /// <summary>What a trimmer must keep of a game's type for <see cref="Describer"/>.</summary>
        public const DynamicallyAccessedMemberTypes Kept = DynamicallyAccessedMemberTypes.All;
    }
}

// Trimmers know these two by name, and .NET Standard lacks them.
namespace System.Diagnostics.CodeAnalysis
{
    internal enum DynamicallyAccessedMemberTypes { All = ~0 }

    [AttributeUsage(AttributeTargets.GenericParameter)]
    internal sealed class DynamicallyAccessedMembersAttribute : Attribute
    {
        public DynamicallyAccessedMembersAttribute(DynamicallyAccessedMemberTypes memberTypes) => MemberTypes = memberTypes;

        public DynamicallyAccessedMemberTypes MemberTypes { get; }
    }
}
