import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    // The type checker knows the globals, and reports any other name.
    rules: { "no-undef": "off" },
  },
  {
    files: ["src/**"],
    extends: [hooks.configs["recommended-latest"]],
    rules: {
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(Identifier, JSXIdentifier)[name=/^(innerHTML|outerHTML|dangerouslySetInnerHTML)$/]",
          message: "Stored text stays text.",
        },
      ],
    },
  },
);
