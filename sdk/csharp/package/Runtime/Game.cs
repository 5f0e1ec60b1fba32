using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using Warren.Binding;
using Warren.Orders;
using Warren.Values;

namespace Warren
{
    /// <summary>
    /// Holds definitions. They are made once, before the first join, and may then be shared by any number of rooms and
    /// threads. A type that cannot be sent is a <see cref="SchemaException"/> at once, and any other fault at the first join.
    /// </summary>
    public sealed class Game
    {
        private readonly object gate = new();
        private readonly List<Definition> kinds = new(), events = new(), objects = new(), rules = new(), requests = new();
        private bool ended;

        /// <summary>Makes a game with no definitions. Only members of the same game can share a room.</summary>
        public Game(string name) => Name = name ?? throw new ArgumentNullException(nameof(name));

        /// <summary>As it was given.</summary>
        public string Name { get; }

        // These are by the numbers that the core knows them by.
        internal IReadOnlyList<Definition> Kinds => kinds;

        internal IReadOnlyList<Definition> Events => events;

        internal IReadOnlyList<Definition> Objects => objects;

        internal IReadOnlyList<Definition> Requests => requests;

        // Kinds add to these two.
        internal List<Definition> Inputs { get; } = new();

        internal List<Definition> Stepped { get; } = new();

        /// <summary>Defines a type of entity.</summary>
        /// <typeparam name="T">A struct of public fields, or a token.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        /// <param name="control">Who owns its entities.</param>
        /// <param name="unscoped">Sends motion to the whole zone every tick, whoever is looking.</param>
        /// <param name="noExtrapolation">Has <see cref="Entity{T}.Smooth"/> wait for a sample that is late, rather than carry the motion on.</param>
        /// <param name="local">
        /// Its entities exist for a member only in or near its view, and always for their owner and their zone's master.
        /// It needs a position, and is spawned, not placed.
        /// </param>
        public Kind<T> DefineKind<[DynamicallyAccessedMembers(Trimming.Kept)] T>(
            string name, ControlledBy control = ControlledBy.Spawner, bool unscoped = false, bool noExtrapolation = false, bool local = false) =>
            Add(kinds, name, number => new Kind<T>(this, number, name, control, unscoped, noExtrapolation, local));

        /// <summary>Defines a type of message between members.</summary>
        /// <typeparam name="T">A struct of public fields, or a token.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        /// <param name="unreliable">It is sent once and may be lost, and holds at most 1,000 bytes.</param>
        /// <param name="masterOnly">It is accepted only from the master of the sender's zone.</param>
        /// <param name="timed">It is held until the sender's entities are drawn as they were when it was sent. Events that are not timed may overtake it.</param>
        public Event<T> DefineEvent<[DynamicallyAccessedMembers(Trimming.Kept)] T>(string name, bool unreliable = false, bool masterOnly = false, bool timed = false) =>
            Add(events, name, number => new Event<T>(this, number, name, unreliable, masterOnly, timed));

        /// <summary>Defines a type of question for one member, which has one answer.</summary>
        /// <typeparam name="TQuestion">A struct of public fields, or a token.</typeparam>
        /// <typeparam name="TAnswer">Likewise.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        public Request<TQuestion, TAnswer> DefineRequest<
            [DynamicallyAccessedMembers(Trimming.Kept)] TQuestion, [DynamicallyAccessedMembers(Trimming.Kept)] TAnswer>(string name) =>
            Add(requests, name, number => new Request<TQuestion, TAnswer>(this, number, name));

        /// <summary>Defines numbered values that nobody owns, and that the server stores.</summary>
        /// <typeparam name="T">A struct of public fields, or a token.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        /// <param name="reach">Who shares them.</param>
        /// <param name="masterOnly">They are edited only by the master of a zone.</param>
        public Objects<T> DefineObjects<[DynamicallyAccessedMembers(Trimming.Kept)] T>(string name, Reach reach = Reach.RoomWide, bool masterOnly = false) =>
            Add(objects, name, number => new Objects<T>(this, number, name, reach, masterOnly));

        /// <summary>Defines a type of lockstep match.</summary>
        /// <typeparam name="TSimulation">What every member runs alike.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        /// <param name="turn">The length of a turn, in whole milliseconds from 10 ms to 10 s. The default is 100 ms.</param>
        public Rules<TSimulation> DefineRules<TSimulation>(string name, TimeSpan? turn = null) where TSimulation : class, ISimulation =>
            Add(rules, name, number => new Rules<TSimulation>(this, number, name, turn ?? TimeSpan.FromMilliseconds(100)));

        /// <summary>Ends the definitions and checks them, as a join does.</summary>
        /// <exception cref="SchemaException">It names the first bad one.</exception>
        public void Check()
        {
            using var core = new Core();
            DefineIn(core);
        }

        /// <summary>Ends the definitions as <see cref="Check"/> does, and returns them as a file for the commands <c>warren generate</c> and <c>warren diff</c>.</summary>
        /// <exception cref="SchemaException">It names the first bad one.</exception>
        public string GetDefinitions()
        {
            using var core = new Core();
            Input record = core.Ask(new Requests(new Output(), DefineIn(core)).Describe(), Tag.Definitions);
            return new DefinitionsRecord(ref record).File;
        }

        internal TDefinition Add<TDefinition>(List<Definition> list, string name, Func<int, TDefinition> define) where TDefinition : Definition
        {
            if (name == null) throw new ArgumentNullException(nameof(name));
            lock (gate)
            {
                if (ended) throw new SchemaException($"warren: \"{name}\" was defined after its game's first join; define everything before that");
                TDefinition definition = define(list.Count);
                list.Add(definition);
                return definition;
            }
        }

        /// <summary>Returns the game's handle in a context.</summary>
        internal uint DefineIn(Core core)
        {
            lock (gate) ended = true;
            Output request = new Requests(new Output(), 0).Define().Text(Name);
            foreach (List<Definition> list in new[] { kinds, events, objects, rules, requests, Inputs, Stepped }) Definition.WriteAll(request, list);
            return core.Open(request);
        }
    }

    /// <summary>A kind, an input, an event, a request, objects, rules or an order.</summary>
    public abstract class Definition
    {
        private protected Definition(Game game, int number, string name)
        {
            (Game, Number, Name) = (game, number, name);
            Written.Text(name);
        }

        /// <summary>In the schema.</summary>
        public string Name { get; }

        internal Game Game { get; }

        /// <summary>Its place among the game's definitions of its sort.</summary>
        internal int Number { get; }

        /// <summary>The definition as the core reads it.</summary>
        private protected Output Written { get; } = new();

        /// <inheritdoc/>
        public override string ToString() => Name;

        internal static void WriteAll(Output output, List<Definition> definitions)
        {
            output.Count(definitions.Count);
            foreach (Definition definition in definitions) definition.Write(output);
        }

        /// <summary>Makes what a room keeps for it, if it keeps anything.</summary>
        internal virtual object? NewPart(Seat seat) => null;

        private protected virtual void Write(Output output) => output.Raw(Written.Written);

        /// <summary>Returns the seat of a room that was joined with this definition's game.</summary>
        internal Seat SeatIn(Room room)
        {
            Seat seat = (room ?? throw new ArgumentNullException(nameof(room))).Seat;
            return seat.Game == Game ? seat : throw new SchemaException($"warren: \"{Name}\" was defined on another Game than the one that this room was joined with");
        }
    }
}
