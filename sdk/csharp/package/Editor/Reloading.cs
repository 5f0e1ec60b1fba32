using UnityEditor;

namespace Warren.Editor
{
    /// <summary>
    /// Stops the rooms that play mode has left open. The native library can never be unloaded,
    /// so they would otherwise keep their seats and sockets until the editor quits.
    /// </summary>
    internal static class Reloading
    {
        [InitializeOnLoadMethod]
        internal static void Watch()
        {
            AssemblyReloadEvents.beforeAssemblyReload += Room.AbortAll;
            EditorApplication.playModeStateChanged += change =>
            {
                if (change == PlayModeStateChange.EnteredEditMode) Room.AbortAll();
            };
        }
    }
}
