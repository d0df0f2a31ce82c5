import { signIn, tokenInFragment, useSession } from '../api/session.js';
import { Field, Form } from '../ui/form.js';
import { Notice } from '../ui/notice.js';

export function SignIn() {
  const { problem } = useSession();
  return (
    <main className="sign-in card">
      <title>Sign in · Catena</title>
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Catena</h1>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <Form onSubmit={({ token = '' }) => void signIn(tokenInFragment(token) ?? token.trim())}>
        <Field label="Token or sign-in link" name="token" type="password" autoComplete="current-password" required />
        <button className="button primary">Sign in</button>
      </Form>
      <p className="muted">
        <code>catena dev</code> prints a link that signs you in. On a cluster, an admin makes a token with{' '}
        <code>catena token create</code>.
      </p>
    </main>
  );
}
