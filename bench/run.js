import { prepareCheckout, run } from '../scripts/prepare-checkout.js';

prepareCheckout();
run(process.execPath, ['--enable-source-maps', 'dist/bench/src/main.js', ...process.argv.slice(2)]);
