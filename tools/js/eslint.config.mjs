// Run from the repository's root, so that it covers every script:
//   tools/js/node_modules/.bin/eslint --config tools/js/eslint.config.mjs .
import js from '@eslint/js';
import globals from 'globals';

const dashboard = ['internal/roles/apiserver/internal/dashboard/web/*.js'];

export default [
  { ignores: ['.tools/', 'bin/'] },
  js.configs.recommended,
  {
    // Functions may be either kind of module whatever their extension, and this parses both.
    languageOptions: { sourceType: 'module' },
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // A function's parameter count picks its calling style, used or not.
      'no-unused-vars': ['error', { argsIgnorePattern: '^(_|context$)' }],
    },
  },
  { ignores: dashboard, languageOptions: { globals: globals.node } },
  { files: dashboard, languageOptions: { globals: globals.browser } },
  { files: ['environments/node/*.js', '**/*.cjs'], languageOptions: { sourceType: 'commonjs' } },
];
