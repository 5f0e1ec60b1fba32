// Stand-ins for the few types of Godot that docs/guides/engines.md uses, so that it can be compiled.

using System;

namespace Godot
{
    public struct Vector2 { public float X, Y; }

    public sealed class ExportAttribute : Attribute { }

    public class Node
    {
        public enum ProcessModeEnum { Inherit, Always }

        public ProcessModeEnum ProcessMode { get; set; }

        public virtual void _Ready() { }

        public virtual void _Process(double delta) { }

        public virtual void _ExitTree() { }

        public void AddChild(Node node) { }

        public void QueueFree() { }

        private bool removed, freed;

        public static bool IsInstanceValid(Node node) => !node.freed;

        public bool IsInsideTree() => freed ? throw new ObjectDisposedException(nameof(Node)) : !removed;

        public void RemoveChild(Node node)
        {
            node._ExitTree();
            node.removed = true;
        }

        public void Free()
        {
            if (!removed) _ExitTree();
            freed = true;
        }
    }

    public class Node2D : Node
    {
        public Vector2 Position { get; set; }
    }

    public class PackedScene
    {
        public T Instantiate<T>() where T : class => throw new NotSupportedException();
    }

    public static class GD
    {
        public static void PushWarning(string message) { }
    }
}
