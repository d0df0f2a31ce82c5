export { Projects } from './apply.js';
export { ProjectsModule } from './projects.module.js';
