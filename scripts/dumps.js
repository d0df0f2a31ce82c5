// Rewrites the schema dump and this version's database dump. The tests make both anyway, and here they keep them.
import { prepareCheckout, run } from './prepare-checkout.js';

prepareCheckout();
process.env.WRITE_DUMPS = 'yes';
run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/upgrade']);
