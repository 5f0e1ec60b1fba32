// Does what Unity would with a project that has imported the sample: plays its scene twice over, and builds for phones.

using System;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Threading;
using System.Xml.Linq;
using UnityEditor;
using UnityEditor.Build.Reporting;
using UnityEngine;
using Warren;
using Warren.Editor;
using Warren.Samples;

sealed class Project : SynchronizationContext
{
    static readonly ConcurrentQueue<Action> Posted = new();

    // A struct with auto-properties, from an assembly that knows nothing of Warren.
    public static Kind<System.Diagnostics.ActivityContext[]>? Nested;

    public override void Post(SendOrPostCallback callback, object? state) => Posted.Enqueue(() => callback(state));

    static void Main(string[] args)
    {
        SetSynchronizationContext(new Project());
        Play(args[0]);
        Build();
    }

    static void Play(string url)
    {
        GameObject ada = Scene(url, 1), bo = Scene(url, 2);
        Until("each has both players", () => Players(ada).Length == 2 && Players(bo).Length == 2, ada, bo);
        GameObject own = Players(ada).Single(IsMine), seen = Players(bo).Single(player => !IsMine(player));
        Check("a player starts where its spawner is", seen.transform.position.x == 1 && Application.runInBackground);

        own.transform.SetPositionAndRotation(new Vector3 { x = 3, z = -4.5f }, new Quaternion { y = 1 });
        Until("the copy follows", () => seen.transform is { position: { x: 3, z: -4.5f }, rotation: { y: > 0.999f or < -0.999f } }, ada, bo);
        UnityEngine.Object.Destroy(own);
        Until("the copy is destroyed with its original", () => seen == null, ada, bo);
        UnityEngine.Object.Destroy(bo);
        Until("a player goes with its scene", () => Players(ada).Length + Players(bo).Length == 0, ada);
        UnityEngine.Object.Destroy(ada);

        GameObject lost = Scene("nonsense", 0);
        WarrenException? why = null;
        lost.GetComponent<WarrenRoom>().Ended += e => why = e;
        Until("a failed join is told of", () => why != null, lost);
    }

    static GameObject Scene(string url, float x)
    {
        var scene = new GameObject();
        scene.transform.position = new Vector3 { x = x };
        scene.AddComponent<WarrenRoom>().Url = url;
        scene.AddComponent<WarrenSpawner>().Prefab = new GameObject();
        scene.SendMessage("Awake");
        return scene;
    }

    static GameObject[] Players(GameObject scene) => scene.GetComponent<WarrenSpawner>().Prefab.Copies.Where(copy => copy != null).ToArray();

    static bool IsMine(GameObject player) => ((Entity)player.Heard["OnWarrenSpawn"]!).IsMine;

    static void Until(string what, Func<bool> done, params GameObject[] scenes)
    {
        for (DateTime limit = DateTime.UtcNow.AddSeconds(60); !done(); Thread.Sleep(5))
        {
            Check(what, DateTime.UtcNow < limit);
            while (Posted.TryDequeue(out Action? action)) action();
            foreach (GameObject scene in scenes)
            {
                if (!scene.Heard.ContainsKey("Start")) scene.SendMessage("Start");
                scene.SendMessage("Update");
                scene.SendMessage("LateUpdate");
            }
        }
    }

    static void Build()
    {
        File.WriteAllText("project.pbxproj", "");
        foreach (BuildTarget platform in Enum.GetValues<BuildTarget>())
        {
            var report = new BuildReport { summary = { platform = platform, outputPath = "." } };
            PlayerSettings.Android.forceInternetPermission = false;
            new Phones().OnPreprocessBuild(report);
            new Phones().OnPostprocessBuild(report);
            Check("only Android asks for the Internet", PlayerSettings.Android.forceInternetPermission == (platform == BuildTarget.Android));
            Check("only iOS links the resolver", File.ReadAllText("project.pbxproj").Contains("UnityFramework OTHER_LDFLAGS -lresolv") == (platform == BuildTarget.iOS));
        }

        var linker = XElement.Load(new Stripping().GenerateAdditionalLinkXmlFile(new BuildReport(), new()));
        string[] kept = linker.Descendants().Where(e => (string?)e.Attribute("preserve") == "all").Select(e => (string)e.Attribute("fullname")!).ToArray();
        Check($"the game, Warren and the foreign struct are kept by {linker}",
            new[] { "Fresh", "Warren.Runtime", "System.Diagnostics.ActivityContext" }.All(kept.Contains) && !kept.Contains("System.Private.CoreLib"));
    }

    static void Check(string what, bool truth)
    {
        if (!truth) throw new InvalidOperationException($"it is not so that {what}");
    }
}
