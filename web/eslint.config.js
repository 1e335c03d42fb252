// Run from the top of the tree, as `npm run lint` does, so that it covers tests/ too.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["web/dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["tests/**/*.{js,cjs,mjs}", "web/build.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  { files: ["worker/**/*.js"], languageOptions: { globals: globals.browser } },
  ...typescript.config({
    files: ["web/src/**/*.{ts,tsx}"],
    extends: typescript.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(JSXIdentifier, Identifier)[name=/innerHTML$/i]",
          message: "Names from users must stay text.",
        },
      ],
    },
  }),
];
