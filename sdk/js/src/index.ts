export { BitReader, BitWriter, marshal, type Token, unmarshal } from "./bits.js";
export type { CoreSource } from "./compile.js";
export { load } from "./core.js";
export type { Entity, EntityId, Following } from "./entity.js";
export {
  BacklogError, ClosedError, GoneError, HeldError, KickedError, NoRoomError, NotOwnerError,
  OutOfRangeError, RefusedError, RoomFullError, SchemaError, TooLargeError, WarrenError,
} from "./errors.js";
export type { EventOptions, GameEvent, Message, Target } from "./event.js";
export { type Field, type Fields, type Quat, type Rect, t, type Value, type Vec2, type Vec3 } from "./fields.js";
export { Game, type ValueOf } from "./game.js";
export type { Remove } from "./handlers.js";
export type { GameInput, InputOptions } from "./input.js";
export { join, type JoinOptions } from "./join.js";
export type { Kind, KindOptions } from "./kind.js";
export { type Labels, list, type Listing, type ListOptions } from "./lobby.js";
export type { Desync, Match, Order, Rules, RulesOptions, Simulation, Turn } from "./match.js";
export { type Invitation, isEncounter, type Knock, type Member, type MemberId, newEncounter, type Presence, type Violation, type ZoneId } from "./member.js";
export type { Edit, ObjectOptions, Objects } from "./objects.js";
export type { Answer, GameRequest, Receiver } from "./request.js";
export type { Room } from "./room.js";
export { type Frame, type Master, serve, type ServeOptions } from "./serve.js";
export { offline, type Settings } from "./settings.js";
export type { LinkStats, Stats } from "./stats.js";
export type { Correction, Step } from "./step.js";
export { type UnitId, unitId, units } from "./units.js";
