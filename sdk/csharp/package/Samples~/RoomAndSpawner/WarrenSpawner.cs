#nullable enable
using System;
using System.Collections.Generic;
using UnityEngine;

namespace Warren.Samples
{
    /// <summary>What travels of a transform. Add your own fields here.</summary>
    public struct Placement
    {
        [Position, Bounds(-2048, 2048), Step(1.0 / 128)] public Vector3 Position;
        [Motion] public Quaternion Rotation;
    }

    /// <summary>
    /// Keeps a copy of a prefab for each entity of one kind. Its owner moves the copy as it likes, or destroys it, and the
    /// others' copies follow. A new copy's scripts are sent OnWarrenSpawn(Entity): if that is not IsMine, they should leave it be.
    /// </summary>
    [RequireComponent(typeof(WarrenRoom))]
    public sealed class WarrenSpawner : MonoBehaviour
    {
        [Tooltip("Each spawner of a room needs a name of its own.")]
        public string KindName = "player";

        public GameObject Prefab = null!;

        [Tooltip("Spawns one for this member, where this object is, once the room is joined.")]
        public bool SpawnOnJoin = true;

        readonly HashSet<GameObject> copies = new();
        Kind<Placement> kind = null!;
        EntityCollection<Placement>? entities;

        /// <summary>Makes a copy that this member owns, at once here and soon for the others.</summary>
        public GameObject Spawn(Vector3 position, Quaternion rotation)
        {
            if (entities == null) throw new InvalidOperationException($"cannot spawn a {KindName} before WarrenRoom.Joined");
            return Show(entities.Spawn(new Placement { Position = position, Rotation = rotation }));
        }

        void Awake()
        {
            if (Prefab == null) throw new InvalidOperationException($"the spawner of \"{KindName}\" has no prefab");
            WarrenRoom room = GetComponent<WarrenRoom>();
            kind = room.Game.DefineKind<Placement>(KindName, unscoped: true);
            room.Joined += Begin;
        }

        void Begin(Room room)
        {
            entities = kind.In(room);
            entities.Spawned += entity =>
            {
                if (entity.UserData == null) Show(entity); // Spawn has shown this member's own
            };
            entities.Despawned += Hide;
            if (SpawnOnJoin) Spawn(transform.position, transform.rotation);
        }

        void LateUpdate() // after your own scripts have moved things
        {
            if (entities == null) return;
            foreach (Entity<Placement> entity in entities)
            {
                if (entity.UserData is not GameObject copy) continue;
                if (copy == null) // Unity's way to say that it has been destroyed
                {
                    if (entity.IsMine) entity.Despawn();
                }
                else if (entity.IsMine) entity.Set(new Placement { Position = copy.transform.position, Rotation = copy.transform.rotation });
                else copy.transform.SetPositionAndRotation(entity.Smooth.Position, entity.Smooth.Rotation);
            }
        }

        void OnDestroy()
        {
            foreach (GameObject copy in copies)
            {
                if (copy != null) Destroy(copy);
            }
        }

        GameObject Show(Entity<Placement> entity)
        {
            GameObject copy = Instantiate(Prefab, entity.Smooth.Position, entity.Smooth.Rotation);
            entity.UserData = copy;
            copies.Add(copy);
            copy.SendMessage("OnWarrenSpawn", entity, SendMessageOptions.DontRequireReceiver);
            return copy;
        }

        void Hide(Entity<Placement> entity)
        {
            if (entity.UserData is GameObject copy && copies.Remove(copy) && copy != null) Destroy(copy);
        }
    }
}
