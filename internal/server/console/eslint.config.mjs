// The pages keep to the JavaScript SDK's rules, and are checked with its tools.
export { default } from "../../../sdk/js/eslint.config.js";
