import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** One connection through a proxy. */
export class Link {
  /** It carries its node's lock. */
  isLock = false;
  private silent = false;

  constructor(
    private readonly client: Socket,
    private readonly server: Socket,
    /** Where the request's reply is to be lost, how long the request takes to arrive. */
    lossDelayMs: (request: Buffer) => number | undefined,
  ) {
    client.once('data', (startUp: Buffer) => (this.isLock = startUp.includes('catena lease')));
    client.on('data', (request: Buffer) => {
      if (this.silent) return;
      const delayMs = lossDelayMs(request);
      if (delayMs === undefined) return void server.write(request);
      this.silent = true;
      client.destroy();
      setTimeout(() => server.end(request), delayMs);
    });
    server.on('data', (reply: Buffer) => this.silent || client.write(reply));
    client.on('error', () => {}).on('close', () => this.silent || server.end());
    server.on('error', () => {}).on('close', () => this.silent || client.end());
  }

  /** Nothing passes any more, not even the news that one end has closed. */
  leaveHalfOpen(): void {
    this.silent = true;
  }

  /** The server sees the connection end; the node hears nothing. */
  cutUnheard(): void {
    this.silent = true;
    this.server.destroy();
  }

  cut(): void {
    this.client.destroy();
    this.server.destroy();
  }
}

/** Stands between one node and one of the run's own servers, on loopback. */
export class TcpProxy {
  readonly links = new Set<Link>();
  /** While set, the next commit breaks its node's connection, yet reaches the server after the delay that this gives. */
  onCommit: (() => number) | undefined;
  private readonly listener = createServer({ noDelay: true }, (client) => this.accept(client));

  private constructor(private readonly target: URL) {}

  static async open(url: string): Promise<TcpProxy> {
    const proxy = new TcpProxy(new URL(url));
    await once(proxy.listener.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url(): string {
    const url = new URL(this.target);
    url.port = String((this.listener.address() as AddressInfo).port);
    return url.href;
  }

  /** Connections that are still sound end as their node's did, after whatever it had sent. */
  close(): void {
    this.listener.close();
  }

  private accept(client: Socket): void {
    const server = connect({ host: this.target.hostname, port: Number(this.target.port), noDelay: true });
    const link = new Link(client, server, (request) => {
      if (!this.onCommit || !request.includes('; commit\0')) return undefined;
      const delayMs = this.onCommit();
      this.onCommit = undefined;
      return delayMs;
    });
    this.links.add(link);
    client.on('close', () => this.links.delete(link));
  }
}
