import { runSuite } from './suite.js';

runSuite('a session with GNU programs');
