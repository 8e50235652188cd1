import { runSuite } from './suite.js';

runSuite('dockerSession');
