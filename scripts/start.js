import { CATENA, prepareCheckout, run } from './prepare-checkout.js';

const SUCCEEDED_WITH_REJECTS = 3;

prepareCheckout();
run(process.execPath, [CATENA, 'run', 'inventory', '--project', 'examples/inventory'], [0, SUCCEEDED_WITH_REJECTS]);

console.log(`
Next steps
  npm link                     puts the catena command on PATH (or use: node ${CATENA})
  cd examples/inventory        catena.yaml there defines the tables and the chain that just ran
  catena dev                   keeps a local cluster running; then, in another terminal:
  catena run inventory         runs the chain again
  catena sql "select * from computer limit 5"`);
