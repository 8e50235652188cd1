// The ways that users call a tool. Each plays a script, which yields calls and gets their results.

import { generateText } from 'ai';
import { scriptedModel } from '../examples/scripted-model.js';

/**
 * @typedef {object} Interface
 * @property {string} name
 * @property {string[]} offers The names of its tools.
 * @property {(script: () => import('../examples/scripted-model.js').Script) => Promise<unknown>} play
 */

/**
 * @typedef {[tool: string, what: string, input: Input, shows: RegExp]} Case
 *   `shows` is in a right result, as JSON and as text.
 * @typedef {object | (() => object) | string} Input
 *   A function prepares each call and is not timed. If it is a generator, it may make calls of its
 *   own first. A string says what is missing for the case to run.
 */

/** @param {Record<string, any>} tools @returns {Interface} */
export function direct(tools) {
  return oneByOne('`execute`', Object.keys(tools), (name, input) => tools[name].execute(input));
}

/** @param {string} name @param {string[]} offers @param {(tool: string, input: any) => Promise<unknown>} call @returns {Interface} */
export function oneByOne(name, offers, call) {
  async function play(script) {
    const calls = script();
    let step = calls.next();
    while (!step.done) step = calls.next(await call(step.value.tool, step.value.input));
  }
  return { name, offers, play };
}

/** A run of `generateText` that continues `history`. @param {string} name @param {Record<string, any>} tools @returns {Interface} */
export function loop(name, tools, history = []) {
  return { name, offers: Object.keys(tools), play: (script) => runLoop(tools, script, history) };
}

/** Plays a script in `generateText`, and gives the run's result. */
export function runLoop(tools, script, history = []) {
  return generateText({
    model: scriptedModel(script),
    tools,
    messages: [...history, { role: 'user', content: 'Go on.' }],
    stopWhen: () => false,
  });
}
