import { Button } from "./parts";

export function Codify({ onClose }: { onClose(): void }) {
  return <Button onPress={onClose}>Cancel</Button>;
}
