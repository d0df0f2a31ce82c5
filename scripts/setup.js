import { prepareCheckout } from './prepare-checkout.js';

prepareCheckout();
