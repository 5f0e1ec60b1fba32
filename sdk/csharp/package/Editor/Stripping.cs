using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Xml.Linq;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEditor.UnityLinker;

namespace Warren.Editor
{
    /// <summary>
    /// Keeps from Unity's linker what Warren reads by reflection: its own assembly and those that use it,
    /// and the structs with auto-properties that their fields take from other assemblies.
    /// </summary>
    internal sealed class Stripping : IUnityLinkerProcessor
    {
        private const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

        public int callbackOrder => 0;

        public string GenerateAdditionalLinkXmlFile(BuildReport report, UnityLinkerBuildPipelineData data)
        {
            Assembly warren = typeof(Game).Assembly;
            Assembly[] whole = AppDomain.CurrentDomain.GetAssemblies()
                .Where(a => !a.IsDynamic && a.GetReferencedAssemblies().Any(used => used.Name == warren.GetName().Name)).Append(warren).ToArray();
            var structs = new HashSet<Type>();
            foreach (FieldInfo field in whole.Where(a => a != warren).SelectMany(a => a.GetTypes()).SelectMany(t => t.GetFields(Any))) Gather(field.FieldType, structs);

            var all = new XAttribute("preserve", "all");
            var linker = new XElement("linker", whole.Select(a => Entry(a, all)),
                structs.Where(t => !whole.Contains(t.Assembly) && HasAutoProperties(t)).GroupBy(t => t.Assembly).Select(types =>
                    Entry(types.Key, types.Select(t => new XElement("type", new XAttribute("fullname", LinkerName(t)), all)))));
            string path = Path.GetFullPath(FileUtil.GetUniqueTempPathInProject() + ".xml");
            linker.Save(path);
            return path;
        }

        // The editor's own assemblies are among these, and are missing from a player.
        private static XElement Entry(Assembly assembly, object kept) =>
            new("assembly", new XAttribute("fullname", assembly.GetName().Name!), new XAttribute("ignoreIfMissing", 1), kept);

        private static void Gather(Type type, HashSet<Type> structs)
        {
            if (type.HasElementType) Gather(type.GetElementType()!, structs);
            foreach (Type argument in type.GenericTypeArguments) Gather(argument, structs);
            if (!type.IsValueType || type.IsGenericParameter || !structs.Add(type)) return;
            foreach (FieldInfo field in type.GetFields(Any & ~BindingFlags.Static)) Gather(field.FieldType, structs);
        }

        private static bool HasAutoProperties(Type type) => type.GetFields(Any).Any(f => f.Name.EndsWith(">k__BackingField", StringComparison.Ordinal));

        private static string LinkerName(Type type) => (type.IsGenericType ? type.GetGenericTypeDefinition() : type).FullName!.Replace('+', '/');
    }
}
