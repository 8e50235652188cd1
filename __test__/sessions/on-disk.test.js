import { runSuite } from './suite.js';

runSuite('the disk');
