// ESLint runs from the repository's root, so that it also reaches assets/viewer/parts.js.

import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['js/types/', 'js/src/meshtwin/{meshtwin,inlined}.js', 'js/page/dist/'] },
  js.configs.recommended,
  { files: ['assets/viewer/**', 'crates/report/src/**', 'js/page/**'], languageOptions: { globals: globals.browser } },
  { files: ['js/src/**'], languageOptions: { globals: globals['shared-node-browser'] } },
  { files: ['js/src/node/**', 'js/scripts/**'], languageOptions: { globals: globals.node } },
  { files: ['js/src/browser.js', 'js/src/meshtwin/worker.js'], languageOptions: { globals: globals.worker } },
  { files: ['js/test/**', 'js/bench/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
