import { prepareCheckout, run } from '../../scripts/prepare-checkout.js';

prepareCheckout();
// Ctrl-C reaches the chaos run too; the prompt should not come back before it has cleaned up.
process.on('SIGINT', () => {});
run(process.execPath, ['dist/drills/chaos/main.js', ...process.argv.slice(2)]);
