import * as toolbox from 'toolbox-native';
import { z } from 'zod';

const contextSchema = z.object({ home: z.string(), token: z.string().optional() });

toolbox.readFile({ contextSchema, root: ({ context }) => context.home });
toolbox.createSubprocessTool({ cwd: async () => '.', env: () => ({ A: 'b' }), stream: true });
toolbox.webFetch({ headers: ({ context }) => ({ authorization: context.token }) });
toolbox.codingToolkit({ root: ({ context }) => context.home, env: async () => ({}) });
toolbox.fileToolkit({ root: ({ context }) => context.home });
toolbox.fileToolkit({ root: ({ requestContext }) => requestContext.get('home') });
toolbox.httpToolkit({ headers: () => ({}), methods: ['PUT'] });
toolbox.providerExecutors({ root: ({ context }) => context.home });

// @ts-expect-error: a root may not be missing.
toolbox.readFile({ contextSchema, root: ({ context }) => context.token });
// @ts-expect-error: nor may a header's value.
toolbox.webFetch({ contextSchema, headers: ({ context }) => ({ authorization: context.token }) });
// @ts-expect-error: the policy is the same for every call.
toolbox.readFile({ deny: () => [] });

const { tools } = toolbox.codingToolkit({ needsApproval: 'writes' });
toolbox.httpToolkit({ needsApproval: true });

export const previews: Promise<{ diff: string }>[] = [
  toolbox.writeFile.preview({ path: 'a', content: '' }),
  toolbox.neverThrow(toolbox.deleteFile({ contextSchema })).preview({ path: 'a' }, {}),
  tools.apply_patch.preview({ patch: '' }),
  toolbox.fileToolkit().tools.file_write.preview({ path: 'a', content: '' }),
];

// @ts-expect-error: a read changes nothing.
tools.read_file.preview({ path: 'a' });
// @ts-expect-error: the input is that of `execute`.
toolbox.editFile().preview({ path: 'a' });
