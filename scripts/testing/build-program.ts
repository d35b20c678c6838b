import { execFileSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';

/** The e2e tests drive dist/lastcall.js, so it has to match the source, on a rerun in watch mode too. */
export function setup(project: TestProject): void {
  const build = (): void => {
    execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], {
      cwd: project.config.root,
      stdio: 'inherit',
    });
  };
  build();
  project.onTestsRerun(build);
}
