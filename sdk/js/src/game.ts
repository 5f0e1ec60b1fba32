import { Output } from "./bytes.js";
import { type Core, loadCore } from "./core.js";
import { choice, SchemaError } from "./errors.js";
import { type EventOptions, GameEvent } from "./event.js";
import type { Fields, Value } from "./fields.js";
import { Kind, type KindOptions } from "./kind.js";
import { Rules, type RulesOptions, type Simulation } from "./match.js";
import { type ObjectOptions, Objects } from "./objects.js";
import { readDefinitionsRecord, Requests } from "./protocol.js";
import { GameRequest } from "./request.js";
import { Shape } from "./values.js";

/** The type of the values of a kind, an event, a request's question, an input, objects or an order: `type Goblin = ValueOf<typeof goblins>`. */
export type ValueOf<D extends { zero(): unknown }> = ReturnType<D["zero"]>;

/** Holds definitions. They are made once, before the first join, and may be shared by any number of rooms. */
export class Game {
  readonly name: string;
  /** @internal These are by the numbers that the core knows them by. */
  readonly kinds: Kind<unknown>[] = [];
  /** @internal */
  readonly events: GameEvent<unknown>[] = [];
  /** @internal */
  readonly objectTypes: Objects<unknown>[] = [];
  /** @internal */
  readonly requests: GameRequest<unknown, unknown>[] = [];
  /** @internal Each writes one definition. */
  readonly inputs: ((out: Output) => void)[] = [];
  /** @internal The names of the kinds that have a step. */
  readonly stepped: string[] = [];
  readonly #rules: { define(out: Output): void }[] = [];
  readonly #definitions = { kinds: new Output(), events: new Output(), objects: new Output() };
  /** Its handle in each core that has accepted it. After the first, it takes no more definitions. */
  #handles?: WeakMap<Core, number>;

  /** Only members of the same game can share a room. */
  constructor(name: string) {
    this.name = name;
  }

  /** Defines a type of entity. */
  kind<F extends Fields>(name: string, fields: F, options: KindOptions = {}): Kind<Value<F>> {
    const control = choice("a kind's control", options.control ?? "spawner", ["spawner", "nearest", "zoneMaster"]);
    const kind = new Kind<Value<F>>(this, this.kinds.length, new Shape(name, "kind", fields));
    this.#define(this.#definitions.kinds, kind.shape, control, options.unscoped, options.noExtrapolation, options.local);
    this.kinds.push(kind);
    return kind;
  }

  /** Defines a type of message between members. */
  event<F extends Fields>(name: string, fields: F, options: EventOptions = {}): GameEvent<Value<F>> {
    const event = new GameEvent<Value<F>>(this, this.events.length, new Shape(name, "message", fields));
    this.#define(this.#definitions.events, event.shape, options.unreliable ? 1 : 0, options.masterOnly, options.timed);
    this.events.push(event);
    return event;
  }

  /** Defines a type of question for one member, and its answer. */
  request<Q extends Fields, A extends Fields>(name: string, question: Q, answer: A): GameRequest<Value<Q>, Value<A>> {
    this.mustBeOpen(name);
    const request = new GameRequest<Value<Q>, Value<A>>(this, this.requests.length, new Shape(name, "message", question), new Shape(`${name}'s answer`, "message", answer));
    this.requests.push(request);
    return request;
  }

  /** Defines numbered values that nobody owns, and that the server stores. */
  objects<F extends Fields>(name: string, fields: F, options: ObjectOptions = {}): Objects<Value<F>> {
    const reach = choice("the reach of objects", options.reach ?? "roomWide", ["roomWide", "perZone", "private", "perPlayer"]);
    const objects = new Objects<Value<F>>(this, this.objectTypes.length, new Shape(name, "objects", fields), reach >= 2);
    this.#define(this.#definitions.objects, objects.shape, reach, options.masterOnly);
    this.objectTypes.push(objects);
    return objects;
  }

  /** Defines a type of lockstep match, whose simulation is an S. */
  rules<S extends Simulation>(name: string, options: RulesOptions = {}): Rules<S> {
    this.mustBeOpen(name);
    const rules = new Rules<S>(this, this.#rules.length, name, options);
    this.#rules.push(rules);
    return rules;
  }

  /** Ends the definitions, as join does. It rejects with a SchemaError that names the first bad one. */
  async check(): Promise<void> {
    this.handleIn(await loadCore());
  }

  /** Ends the definitions as check does, and returns them as a file for the commands `warren generate` and `warren diff`. */
  async definitions(): Promise<string> {
    const core = await loadCore(), reply = core.ask(new Requests(this.handleIn(core)).describe());
    reply.u32(); // the tag
    return readDefinitionsRecord(reply).file;
  }

  #define(out: Output, shape: Shape<unknown>, first: number, ...flags: (boolean | undefined)[]): void {
    this.mustBeOpen(shape.name);
    out.text(shape.name, "a definition's name").u32(first);
    for (const flag of flags) out.bool(flag);
    out.raw(shape.definition.written());
  }

  /** @internal */
  mustBeOpen(name: string): void {
    if (this.#handles) throw new SchemaError(`warren: ${JSON.stringify(name)} was defined after its game's first join; define everything before that`);
  }

  /** @internal */
  handleIn(core: Core): number {
    const known = this.#handles?.get(core);
    if (known !== undefined) return known;
    const { kinds, events, objects } = this.#definitions;
    const out = new Requests(0).define().text(this.name, "the game's name");
    out.u32(this.kinds.length).raw(kinds.written()).u32(this.events.length).raw(events.written()).u32(this.objectTypes.length).raw(objects.written());
    out.list(this.#rules, (rules) => { rules.define(out); });
    out.list(this.requests, ({ shape, answerShape }) => out.text(shape.name, "a definition's name").raw(shape.definition.written()).raw(answerShape.definition.written()));
    out.list(this.inputs, (define) => { define(out); }).list(this.stepped, (kind) => out.text(kind));
    const handle = core.open(out);
    (this.#handles ??= new WeakMap()).set(core, handle);
    return handle;
  }
}
