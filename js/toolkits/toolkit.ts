// What every toolkit shares: a prefix for its names, and options handed on to each tool.

import { checkOptions, invalidOptions, isRecord, type Rule, TEXT } from '../binding/options.js';
import type { NeedsApproval, Tool, ToolOptions, Unchecked } from '../types.js';

/** Related tools, with a passage for the system prompt that teaches a model to use them. */
export interface PromptedToolkit<Tools = Record<string, Unchecked> | readonly Unchecked[]> {
  name: string;
  description: string;
  /** A record by tool name. A kit of your own may hold an array of named tools instead. */
  tools: Tools;
  promptFragment: string;
  /** Ends what the kit's tools have left running. */
  close?(): unknown;
}

/** A toolkit whose tools can leave something running. */
export interface ClosableToolkit<Tools> extends PromptedToolkit<Tools> {
  /** Stops the jobs that this kit has started, and drops their logs. The tools still work afterwards. */
  close(): Promise<void>;
}

/** The options that every toolkit takes. */
export interface ToolkitOptions<Name extends string = string, Prefix extends string = string>
  extends Omit<ToolOptions, 'name' | 'description' | 'needsApproval'> {
  /** The toolkit's name. */
  name?: string | undefined;
  /** The toolkit's description. */
  description?: string | undefined;
  /** Goes before each tool's name as it is, so that two kits of a kind can be combined. */
  prefix?: Prefix | undefined;
  /**
   * `true` for every tool, `'writes'` for those that do more than read, or a rule for each tool by
   * its name, with or without the prefix.
   */
  needsApproval?:
    | boolean
    | 'writes'
    | { [N in Name | `${NoInfer<Prefix>}${Name}`]?: NeedsApproval<Unchecked> | undefined }
    | undefined;
}

/** A record of tools with `Prefix` before each name. */
export type Prefixed<Tools, Prefix extends string> = {
  [Name in keyof Tools & string as `${Prefix}${Name}`]: Tools[Name];
};

/** Makes one tool from the options meant for it: the kit's, with its own name and approval. */
export type ToolMaker = (
  options: ToolOptions & Record<string, unknown>,
  approvalOf: (tool: string) => NeedsApproval<Unchecked> | undefined,
) => Tool;

export interface Blueprint {
  name: string;
  description: string;
  tools: Readonly<Record<string, ToolMaker>>;
  /** Names each tool as `${prefix}name`. */
  prompt(prefix: string): string;
}

const KIT_OPTIONS: Readonly<Record<string, Rule>> = {
  name: TEXT,
  description: TEXT,
  prefix: [
    'letters, digits, underscores and hyphens',
    (value) => typeof value === 'string' && /^[\w-]*$/.test(value),
  ],
  needsApproval: [
    "a boolean, 'writes' or an object whose keys are tool names",
    (value) => typeof value === 'boolean' || value === 'writes' || isRecord(value),
  ],
};

export function createToolkit<Tools>(
  blueprint: Blueprint,
  options: object = {},
): PromptedToolkit<Tools> {
  const toolOptions = checkOptions(options, KIT_OPTIONS);
  const { name, description, prefix = '', needsApproval }: ToolkitOptions = options;
  const byName = typeof needsApproval === 'object' ? needsApproval : {};
  const forAll = typeof needsApproval === 'object' ? undefined : needsApproval;
  const names = Object.keys(blueprint.tools);
  for (const key of Object.keys(byName)) {
    if (!names.some((name) => key === name || key === prefix + name)) {
      throw invalidOptions(`\`needsApproval.${key}\` is not one of: ${names.join(', ')}`);
    }
  }
  const approvalOf = (own: string): NeedsApproval<Unchecked> | undefined =>
    byName[prefix + own] ?? byName[own];
  const tools = Object.entries(blueprint.tools).map(([own, make]) => {
    const name = prefix + own;
    return [
      name,
      make({ ...toolOptions, name, needsApproval: forAll ?? approvalOf(own) }, approvalOf),
    ];
  });
  return {
    name: name ?? prefix + blueprint.name,
    description: description ?? blueprint.description,
    tools: Object.fromEntries(tools),
    promptFragment: blueprint.prompt(prefix),
  };
}
