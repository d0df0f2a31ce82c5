export { Projects } from './apply.js';
