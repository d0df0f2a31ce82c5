import { prepareCheckout, run } from '../../scripts/prepare-checkout.js';

prepareCheckout();
// Ctrl-C reaches the drill too; the prompt should not come back before it has cleaned up.
process.on('SIGINT', () => {});
run(process.execPath, ['dist/drills/drill.js', ...process.argv.slice(2)]);
