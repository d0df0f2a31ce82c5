import { useEffect } from 'react';
import { queryClient } from '../api/queries.js';
import { useSession } from '../api/session.js';
import { Frame } from './frame.js';
import { Routes } from './routes.js';
import { SignIn } from './sign-in.js';

export function App() {
  const { token } = useSession();
  // What one token has read is not for the next.
  useEffect(() => () => void queryClient.resetQueries({ type: 'all' }, { cancelRefetch: true }), [token]);
  if (!token) return <SignIn />;
  return (
    <Frame key={token}>
      <Routes />
    </Frame>
  );
}
