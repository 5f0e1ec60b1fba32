// The arena keeps to the JavaScript SDK's rules, and is checked with its linter.
export { default } from "../../sdk/js/eslint.config.js";
