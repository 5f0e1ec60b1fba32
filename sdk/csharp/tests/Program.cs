using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Warren.Stories
{
    /// <summary>Runs the public static methods of the class that its second argument names, with a server at its first.</summary>
    internal static class Program
    {
        // Long enough for a machine that is busy with much else.
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

        public static string Url { get; private set; } = "";

        /// <summary>Those after the first two.</summary>
        public static string[] Arguments { get; private set; } = Array.Empty<string>();

        public static void Check(bool truth, [CallerLineNumber] int line = 0)
        {
            if (!truth) throw new InvalidOperationException($"the check on line {line} has failed");
        }

        public static void Same<T>(T got, T want, [CallerLineNumber] int line = 0)
        {
            if (Spell(got) != Spell(want)) throw new InvalidOperationException($"line {line} got\n{Spell(got)}\nand wants\n{Spell(want)}");
        }

        public static T Throws<T>(string text, Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T e) when (e.Message.Contains(text, StringComparison.Ordinal))
            {
                return e;
            }
            throw new InvalidOperationException($"there was no {typeof(T).Name} about \"{text}\"");
        }

        /// <summary>Plays frames until a condition holds.</summary>
        public static void Until(Func<bool> done, params Room[] rooms)
        {
            for (var clock = Stopwatch.StartNew(); !done(); Thread.Sleep(5))
            {
                if (clock.Elapsed > Patience) throw new TimeoutException("what was waited for has not happened");
                foreach (Room room in rooms) room.Update();
            }
        }

        public static void Finish(Task task, params Room[] rooms)
        {
            Until(() => task.IsCompleted, rooms);
            task.GetAwaiter().GetResult();
        }

        public static T Finish<T>(Task<T> task, params Room[] rooms)
        {
            Finish((Task)task, rooms);
            return task.Result;
        }

        public static Room Join(Game game, JoinOptions options, params Room[] others) => Finish(Room.JoinAsync(Url, game, options), others);

        public static Room Alone(Game game, Action<string>? log = null) => Finish(Room.JoinAsync(Room.Offline, game, new JoinOptions { Log = log }));

        /// <summary>A name for a room that no other run has.</summary>
        public static string Fresh() => Guid.NewGuid().ToString();

        private static int Main(string[] args)
        {
            (Url, Arguments) = (args[0], args[2..]);
            MethodInfo[] stories = Type.GetType($"Warren.Stories.{args[1]}", true).GetMethods(BindingFlags.Public | BindingFlags.Static);
            int failures = stories.Length == 0 ? 1 : 0;
            foreach (MethodInfo story in stories)
            {
                try
                {
                    ((Action)story.CreateDelegate(typeof(Action)))();
                }
                catch (Exception e)
                {
                    Console.Error.WriteLine($"{story.Name}: {e}");
                    failures++;
                }
            }
            return failures;
        }

        /// <summary>All that a value holds, found without the package's help.</summary>
        private static string Spell(object? value) => value switch
        {
            null => "null",
            string text => $"\"{text}\"",
            double or float => ((IFormattable)value).ToString("G17", CultureInfo.InvariantCulture),
            IConvertible simple => simple.ToString(CultureInfo.InvariantCulture),
            IEnumerable items => $"[{string.Join(" ", items.Cast<object>().Select(Spell))}]",
            _ => $"{{{string.Join(" ", FieldsOf(value).Select(f => $"{f.Name}:{Spell(f.GetValue(value))}"))}}}",
        };

        private static IEnumerable<FieldInfo> FieldsOf(object value) =>
            value.GetType().GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic).OrderBy(f => f.MetadataToken);
    }
}
