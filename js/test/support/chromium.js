// Starts headless Chromium, which draws in software and so needs no graphics card.

import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** `$CHROMIUM` names another build of the browser. `args` are further switches for it. */
export function launchChromium(...args) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking', ...args],
  });
}
