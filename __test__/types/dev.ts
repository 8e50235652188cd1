import {
  codingToolkit,
  createGitDiffTool,
  createRunVitestTool,
  createSubprocessTool,
} from 'toolbox-native';

const command = createSubprocessTool({ cwd: '.', sandbox: { network: false, writable: ['out'] } });
(await command.execute({ command: 'ls', args: ['-l'] })).exitCode satisfies number | null;
// @ts-expect-error: not a mode
createSubprocessTool({ sandbox: 'on' });

const { files } = await createGitDiffTool({ cwd: '.' }).execute({ staged: true });
files[0]?.status satisfies 'added' | 'modified' | 'deleted' | 'renamed' | undefined;

const { failures } = await createRunVitestTool({ sandbox: 'auto' }).execute({});
failures[0]?.line satisfies number | undefined;

const kit = codingToolkit({ root: '.', prefix: 'app_', needsApproval: { run_command: true } });
(await kit.tools.app_run_command.execute({ command: 'ls' })).stdout satisfies string;

const reading = codingToolkit({ root: '.', readOnly: true });
(await reading.tools.git_diff.execute({})).diff satisfies string;
// @ts-expect-error: a read-only kit cannot write
reading.tools.write_file;
