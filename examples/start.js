// `npm start [folder]`: a real AI SDK tool loop on a scratch copy of a folder.
//
// The model is a script, unless MODEL_BASE_URL and MODEL_NAME name an OpenAI-compatible endpoint.
// Then MODEL_API_KEY is its key, if it needs one, and TASK replaces the prompt.

import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, stepCountIs } from 'ai';
import { createSearchTextTool, editFile, listFiles, readFile } from 'toolbox-native';
import { scriptedModel } from './scripted-model.js';
import { printStep } from './start/print.js';
import { scratchCopy } from './start/scratch.js';
import * as tour from './start/tour.js';

const root = scratchCopy(process.argv[2] ?? '.');
const { MODEL_BASE_URL: baseURL, MODEL_NAME: name, MODEL_API_KEY: apiKey = '', TASK } = process.env;

function chooseModel() {
  if (!baseURL)
    return { label: 'a script, not a language model', model: scriptedModel(tour.script) };
  if (!name) throw new Error('MODEL_BASE_URL is set, so set MODEL_NAME too.');
  return {
    label: name,
    model: createOpenAICompatible({ name: 'endpoint', baseURL, apiKey })(name),
  };
}

const { label, model } = chooseModel();
const prompt = (baseURL && TASK) || tour.task;
console.log(`Model: ${label}\nFolder: a scratch copy, removed at the end\nTask: ${prompt}`);

const { text } = await generateText({
  model,
  prompt,
  tools: {
    list_files: listFiles({ root }),
    search_text: createSearchTextTool({ root }),
    read_file: readFile({ root }),
    edit_file: editFile({ root }),
  },
  stopWhen: stepCountIs(30),
  onStepFinish: printStep,
});
console.log(`\n${text}`);
