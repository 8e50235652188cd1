import type { Experimental_SandboxSession } from 'ai7';
import {
  codingToolkit,
  createSubprocessTool,
  dockerSession,
  fileToolkit,
  providerExecutors,
  readFile,
  webFetch,
} from 'toolbox-native';

declare const sandbox: Experimental_SandboxSession;

export const docker: Experimental_SandboxSession = dockerSession({
  container: 'work',
  cwd: '/app',
});
codingToolkit({ session: sandbox });
fileToolkit({ session: false });
providerExecutors({ session: docker });
readFile({ session: async ({ context }) => context.sandbox });
createSubprocessTool({ session: () => dockerSession({ container: 'work' }) });
// @ts-expect-error: only the file and command tools take a session
webFetch({ session: sandbox });
// @ts-expect-error: a function must give one
readFile({ session: () => undefined });
