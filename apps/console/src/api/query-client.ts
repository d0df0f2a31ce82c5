import { QueryClient } from '@tanstack/react-query';
import { hasCode } from './request.js';

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 1 && hasCode(error, 'unavailable'),
      // The stream of changes does this, and the orchestrator may be on this very machine.
      refetchOnWindowFocus: false,
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});
