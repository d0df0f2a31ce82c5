import { useSession } from '../api/session.js';
import { Frame } from './frame.js';
import { Routes } from './routes.js';
import { SignIn } from './sign-in.js';

export function App() {
  const { token } = useSession();
  if (!token) return <SignIn />;
  return (
    <Frame key={token}>
      <Routes />
    </Frame>
  );
}
