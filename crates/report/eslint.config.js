import js from "@eslint/js";
import globals from "globals";

// The page shows text from the input, so nothing may turn a string into markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["assets/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...markup] },
  },
  { files: ["browser/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
