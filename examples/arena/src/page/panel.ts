// The page around the canvas: the score, the switches and the figures.

import type { Room } from "@warren/warren";
import type { Scene } from "./scene.ts";

export interface Settings {
  /** In milliseconds. */
  roundTrip: number;
  /** Each way, from 0 to 1. */
  loss: number;
  prediction: boolean;
  rewind: boolean;
  ghosts: boolean;
}

function element<E extends HTMLElement>(id: string, type: new () => E): E {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`index.html has no ${type.name} called ${id}`);
  return found;
}

const input = (id: string) => element(id, HTMLInputElement);

function say(id: string, text: string | number): void {
  const place = element(id, HTMLElement);
  if (place.textContent !== String(text)) place.textContent = String(text);
}

export const canvas = element("arena", HTMLCanvasElement);

export class Panel {
  /** Since a setting last changed. */
  shots = 0;
  hits = 0;
  #statsAt = 0;

  constructor() {
    const label = () => {
      say("lag-value", `${input("lag").value} ms`);
      say("loss-value", `${input("loss").value}%`);
    };
    label();
    addEventListener("input", label);
    addEventListener("change", () => (this.shots = this.hits = 0));
    addEventListener("error", ({ message }) => { say("status", message); });
  }

  get settings(): Settings {
    return {
      roundTrip: input("lag").valueAsNumber, loss: input("loss").valueAsNumber / 100,
      prediction: input("prediction").checked, rewind: input("rewind").checked, ghosts: input("ghosts").checked,
    };
  }

  /** Calls connect now, and whenever the network's sliders have moved. They are locked meanwhile. */
  async keepConnected(connect: () => Promise<void>): Promise<void> {
    const network = element("network", HTMLFieldSetElement);
    const run = async () => {
      network.disabled = true;
      say("status", "Joining…");
      say("status", await connect().then(() => "", String));
      network.disabled = false;
    };
    network.addEventListener("change", () => void run());
    await run();
  }

  show(room: Room, { me, foe, kills }: Scene): void {
    say("my-kills", kills[me.side] ?? 0);
    say("foe-kills", kills[1 - me.side] ?? 0);
    say("foe-sent", foe ? "sent" : "withheld");
    say("accuracy", `${this.hits} of ${this.shots}`);
    if (performance.now() < this.#statsAt) return;
    this.#statsAt = performance.now() + 250;
    const { server, corrections } = room.stats();
    say("foe-name", room.members().filter(({ away }) => !away).length > 1 ? "Rival" : "Bot");
    say("round-trip", `${Math.round(server.rtt)} ms`);
    say("corrections", corrections);
  }
}
