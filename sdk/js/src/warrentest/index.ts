// Plays whole rooms inside a test in Node, on a faulty network and a virtual clock.

export { createNetwork, type Network, type NetworkOptions } from "./network.js";
