using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
#if UNITY_IOS
using UnityEditor.iOS.Xcode;
#endif

namespace Warren.Editor
{
    /// <summary>Gives Android's and iOS's builds what the native library needs, which Unity cannot tell by looking at scripts.</summary>
    internal sealed class Phones : IPreprocessBuildWithReport, IPostprocessBuildWithReport
    {
        public int callbackOrder => 0;

        public void OnPreprocessBuild(BuildReport report)
        {
            if (report.summary.platform == BuildTarget.Android) PlayerSettings.Android.forceInternetPermission = true;
        }

        public void OnPostprocessBuild(BuildReport report)
        {
#if UNITY_IOS
            if (report.summary.platform != BuildTarget.iOS) return;
            string path = PBXProject.GetPBXProjectPath(report.summary.outputPath);
            var project = new PBXProject();
            project.ReadFromFile(path);
            string plugins = project.GetUnityFrameworkTargetGuid();
            project.AddBuildProperty(plugins, "OTHER_LDFLAGS", "-lresolv"); // Go looks names up with it
            project.AddFrameworkToProject(plugins, "Security.framework", false); // and checks certificates with these
            project.AddFrameworkToProject(plugins, "CoreFoundation.framework", false);
            project.WriteToFile(path);
#endif
        }
    }
}
