import { runSuite } from './suite.js';

runSuite('just-bash');
