// Stand-ins for the few types of Unity that docs/guides/engines.md, the sample and the editor's scripts use, so that those can be
// compiled and run. They follow the signatures in Unity's scripting reference.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public struct Vector3 { public float x, y, z; }

    public struct Quaternion
    {
        public float x, y, z, w;

        public static Quaternion identity => new() { w = 1 };
    }

    public class Object
    {
        public static T Instantiate<T>(T original) where T : Object => original;

        public static T Instantiate<T>(T original, Vector3 position, Quaternion rotation) where T : Object
        {
            var copy = new GameObject();
            copy.transform.SetPositionAndRotation(position, rotation);
            (original as GameObject)!.Copies.Add(copy);
            return (copy as T)!;
        }

        public static void Destroy(Object target)
        {
            if (target is GameObject whole)
            {
                whole.SendMessage("OnDestroy");
                whole.transform.destroyed = true;
            }
            target.destroyed = true;
        }

        // A destroyed object equals null.
        public static bool operator ==(Object? a, Object? b) => ReferenceEquals(Living(a), Living(b));

        public static bool operator !=(Object? a, Object? b) => !(a == b);

        public override bool Equals(object? other) => this == other as Object;

        public override int GetHashCode() => System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode(this);

        private bool destroyed;

        private static Object? Living(Object? o) => o is { destroyed: false } ? o : null;
    }

    public enum SendMessageOptions { RequireReceiver, DontRequireReceiver }

    public sealed class GameObject : Object
    {
        // These two are the tests' own.
        internal readonly List<GameObject> Copies = new();
        internal readonly Dictionary<string, object?> Heard = new();

        private readonly List<Component> components = new();

        public GameObject() => transform = AddComponent<Transform>();

        public Transform transform { get; }

        public T AddComponent<T>() where T : Component, new()
        {
            var component = new T { gameObject = this };
            components.Add(component);
            return component;
        }

        public T GetComponent<T>() => components.OfType<T>().First();

        public void SendMessage(string methodName, object? value = null, SendMessageOptions options = default)
        {
            Heard[methodName] = value;
            foreach (Component component in components) component.GetType().GetMethod(methodName, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(component, null);
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; } = null!;

        public Transform transform => gameObject.transform;

        public T GetComponent<T>() => gameObject.GetComponent<T>();
    }

    public class MonoBehaviour : Component { }

    public class Transform : Component
    {
        public Vector3 position { get; set; }

        public Quaternion rotation { get; set; } = Quaternion.identity;

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) => (this.position, this.rotation) = (position, rotation);
    }

    public static class Debug
    {
        public static void LogWarning(object message) => Console.WriteLine(message);
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }
    }

    public sealed class DisallowMultipleComponent : Attribute { }

    public sealed class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }

    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }

    public sealed class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }

    // These share their names with what Warren has, or would have by Go's names.
    public struct Bounds { }

    public struct EntityId { }

    public struct Rect { }

    public class Motion : Object { }

    public class Event { }

    public class Input { }
}

namespace UnityEditor
{
    public enum PlayModeStateChange { EnteredEditMode, ExitingEditMode, EnteredPlayMode, ExitingPlayMode }

    public enum BuildTarget { StandaloneLinux64, Android, iOS }

    public sealed class InitializeOnLoadMethodAttribute : Attribute { }

    public static class AssemblyReloadEvents
    {
        public delegate void AssemblyReloadCallback();

        public static event AssemblyReloadCallback beforeAssemblyReload { add { } remove { } }
    }

    public static class EditorApplication
    {
        public static event Action<PlayModeStateChange> playModeStateChanged { add { } remove { } }
    }

    public static class FileUtil
    {
        public static string GetUniqueTempPathInProject() => Guid.NewGuid().ToString();
    }

    public static class PlayerSettings
    {
        public static class Android
        {
            public static bool forceInternetPermission { get; set; }
        }
    }

    namespace Build
    {
        public interface IOrderedCallback { int callbackOrder { get; } }

        public interface IPreprocessBuildWithReport : IOrderedCallback { void OnPreprocessBuild(Reporting.BuildReport report); }

        public interface IPostprocessBuildWithReport : IOrderedCallback { void OnPostprocessBuild(Reporting.BuildReport report); }

        public interface IUnityLinkerProcessor : IOrderedCallback
        {
            string GenerateAdditionalLinkXmlFile(Reporting.BuildReport report, UnityLinker.UnityLinkerBuildPipelineData data);
        }
    }

    namespace Build.Reporting
    {
        public sealed class BuildReport { public BuildSummary summary; }

        public struct BuildSummary
        {
            public BuildTarget platform;
            public string outputPath;
        }
    }

    namespace UnityLinker
    {
        public sealed class UnityLinkerBuildPipelineData { }
    }

    namespace iOS.Xcode
    {
        public sealed class PBXProject
        {
            private string text = "";

            public static string GetPBXProjectPath(string buildPath) => Path.Combine(buildPath, "project.pbxproj");

            public void ReadFromFile(string path) => text = File.ReadAllText(path);

            public void WriteToFile(string path) => File.WriteAllText(path, text);

            public string GetUnityFrameworkTargetGuid() => "UnityFramework";

            public void AddBuildProperty(string targetGuid, string name, string value) => text += $"{targetGuid} {name} {value}\n";

            public void AddFrameworkToProject(string targetGuid, string framework, bool weak) => text += $"{targetGuid} {framework}\n";
        }
    }
}
