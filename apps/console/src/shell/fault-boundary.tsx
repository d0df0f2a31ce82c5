import { Component, type ReactNode } from 'react';
import { messageOf } from '#contracts';
import { Notice } from '../ui/notice.js';

/** A view that throws, as one left open through an upgrade may, says so rather than blanking the page. */
export class FaultBoundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { fault: messageOf(error) };
  }

  override render() {
    if (this.state.fault === undefined) return this.props.children;
    return (
      <main className="sign-in">
        <Notice tone="bad">The console could not show this page: {this.state.fault}</Notice>
        <button className="button" onClick={() => location.reload()}>
          Reload
        </button>
        <a className="button" href="/">
          Go to the overview
        </a>
      </main>
    );
  }
}
