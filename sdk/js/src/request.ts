import { Definition } from "./definition.js";
import type { EntityId } from "./entity.js";
import { inWords, wrongType } from "./errors.js";
import { address, type Message } from "./event.js";
import type { Game } from "./game.js";
import type { Handlers, Remove } from "./handlers.js";
import type { MemberId } from "./member.js";
import type { QuestionRecord } from "./protocol.js";
import { isPromise } from "./returned.js";
import type { Room } from "./room.js";
import type { Seat } from "./seat.js";
import type { Shape } from "./values.js";

/** Whom a request is for: the zone's master, one member or an entity's owner. */
export type Receiver = "master" | readonly [MemberId] | { readonly ownerOf: EntityId };

/** What a request's handler gives back. It may return nothing for an answer that has no fields. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- which is what such a handler returns
export type Answer<A> = keyof A extends never ? A | void : A;

/** @internal A question that has come. Only its first answer or refusal counts. */
export class Question {
  readonly #seat: Seat;
  readonly #record: QuestionRecord;
  #open = true;

  constructor(seat: Seat, record: QuestionRecord) {
    this.#seat = seat;
    this.#record = record;
  }

  answer(data: Uint8Array): void {
    const seat = this.#seat, { request, from, asked } = this.#record;
    if (this.#close()) seat.call(seat.request.answer(request, from, asked).bytes(data));
  }

  refuse(reason: string): void {
    const seat = this.#seat, { request, from, asked } = this.#record;
    if (this.#close()) seat.call(seat.request.answerFailed(request, from, asked, reason));
  }

  /** Once the room is over, the asker finds out by itself. */
  #close(): boolean {
    const open = this.#open;
    this.#open = false;
    return open && !this.#seat.left;
  }
}

/** These are the language's own, and stand for what would be a panic in Go. */
const mistakes = [TypeError, ReferenceError, RangeError, SyntaxError];

/** A type of question Q for one member, which has one answer A. */
export class GameRequest<Q, A> extends Definition<Q> {
  /** @internal */
  readonly answerShape: Shape<A>;

  /** @internal */
  constructor(game: Game, number: number, question: Shape<Q>, answer: Shape<A>) {
    super(game, number, question);
    this.answerShape = answer;
  }

  #in(room: Room): Handlers<[Message<Q>, Question]> {
    return room.seat.partOf(this, room.seat.mirror.requests) as Handlers<[Message<Q>, Question]>;
  }

  /**
   * Sends a question with the next update. If it throws, nothing is sent. The promise settles in a later update. It rejects with
   * RefusedError if the receiver refused or has no handler, or the zone has had no master for 10 seconds; and with ClosedError
   * if the outcome is unknown: the receiver has gone, the room is over, or a minute has passed.
   */
  ask(room: Room, to: Receiver, value: Q): Promise<A> {
    this.#in(room);
    const { seat } = room, data = this.shape.encode(value), target = address("a request's receiver", to);
    return seat.promise({ answer: this.answerShape }, (number) => seat.request.ask(number, this.number, ...target).bytes(data));
  }

  /**
   * Calls f for each question that comes, and answers with what it returns, at once or by a promise. What it throws reaches the
   * asker as a RefusedError with up to 1,024 bytes of its message. A TypeError, ReferenceError, RangeError or SyntaxError
   * is taken for a mistake in the code: the asker is not told its message, and update throws it.
   */
  on(room: Room, f: (message: Message<Q>) => Answer<A> | PromiseLike<Answer<A>>): Remove {
    if (typeof f !== "function") throw wrongType("a handler", "a function", f);
    return this.#in(room).add((message, question) => {
      const refuse = (error: unknown) => {
        const mistake = mistakes.some((sort) => error instanceof sort);
        question.refuse(mistake ? `the handler of request ${this.name} has failed` : error instanceof Error ? error.message : inWords(error));
        if (mistake) room.seat.herald.fail(error);
      };
      const answer = (value: unknown) => { question.answer(this.answerShape.encode((value ?? {}) as A)); };
      try {
        const returned = f(message);
        if (isPromise(returned)) Promise.resolve(returned).then(answer).catch(refuse);
        else answer(returned);
      } catch (error) {
        refuse(error);
      }
    });
  }
}
