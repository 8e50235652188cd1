import { runSuite } from './suite.js';

runSuite('a session that has only run');
