SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.baselines (
    id bigint NOT NULL,
    copy_id bigint NOT NULL,
    run_id bigint NOT NULL,
    snapshot text NOT NULL,
    fingerprint text,
    origin text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    accepted_by text,
    reason text
);
CREATE SEQUENCE public.baselines_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.baselines_id_seq OWNED BY public.baselines.id;
CREATE TABLE public.blob_parts (
    whole text NOT NULL,
    part text NOT NULL
);
CREATE TABLE public.blobs (
    digest text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.checkpoints (
    run_id bigint NOT NULL,
    key text NOT NULL,
    observation text NOT NULL
);
CREATE TABLE public.copies (
    id bigint NOT NULL,
    dataset text NOT NULL,
    site text NOT NULL,
    path text NOT NULL,
    registered boolean NOT NULL,
    watched boolean NOT NULL,
    retired boolean NOT NULL,
    notify text NOT NULL,
    problems text NOT NULL,
    status text,
    last_verdict text,
    depth text,
    finished_at timestamp with time zone,
    run_id bigint,
    fingerprint text,
    baseline_id bigint,
    overdue_at timestamp with time zone,
    paused_until timestamp with time zone,
    pause_reason text
);
CREATE SEQUENCE public.copies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.copies_id_seq OWNED BY public.copies.id;
CREATE TABLE public.daemons (
    name text NOT NULL,
    site text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    stopped boolean NOT NULL
);
CREATE VIEW public.dataset_status AS
 SELECT copies.dataset,
    copies.site,
        CASE
            WHEN (copies.paused_until > CURRENT_TIMESTAMP) THEN 'paused'::text
            WHEN (copies.status = 'failed'::text) THEN copies.status
            WHEN (copies.overdue_at < CURRENT_TIMESTAMP) THEN 'overdue'::text
            ELSE COALESCE(copies.status, 'never_audited'::text)
        END AS status,
    copies.depth,
    copies.finished_at,
    copies.run_id,
    copies.last_verdict,
    copies.path,
    copies.fingerprint
   FROM public.copies
  WHERE (NOT copies.retired);
CREATE TABLE public.depths (
    copy_id bigint NOT NULL,
    depth text NOT NULL,
    expression text,
    timezone text,
    since timestamp with time zone,
    slack double precision,
    last_slot timestamp with time zone,
    run_id bigint,
    finished_at timestamp with time zone,
    passed_at timestamp with time zone
);
CREATE TABLE public.findings (
    run_id bigint NOT NULL,
    "position" integer NOT NULL,
    code text NOT NULL,
    severity text NOT NULL,
    message text NOT NULL,
    split text,
    file text,
    record bigint,
    "offset" bigint,
    count bigint NOT NULL
);
CREATE TABLE public.runs (
    id bigint NOT NULL,
    copy_id bigint NOT NULL,
    depth text NOT NULL,
    deep boolean NOT NULL,
    state text NOT NULL,
    cause text NOT NULL,
    slot timestamp with time zone,
    attempt integer NOT NULL,
    daemon text,
    lease_until timestamp with time zone,
    bytes_done bigint,
    bytes_total bigint,
    path text,
    format text,
    status text,
    standing text,
    partial boolean,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    fingerprint text,
    obstacle text,
    terms text,
    snapshot text,
    details text
);
CREATE VIEW public.finding_history AS
 SELECT r.id AS run_id,
    c.dataset,
    c.site,
    f.split,
    f.code,
    f.severity,
    f.file,
    f.message,
    r.finished_at,
    f.count
   FROM ((public.findings f
     JOIN public.runs r ON ((r.id = f.run_id)))
     JOIN public.copies c ON ((c.id = r.copy_id)));
CREATE TABLE public.incident_events (
    id bigint NOT NULL,
    incident_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    event text NOT NULL,
    detail text NOT NULL,
    run_id bigint
);
CREATE SEQUENCE public.incident_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.incident_events_id_seq OWNED BY public.incident_events.id;
CREATE TABLE public.incidents (
    id bigint NOT NULL,
    copy_id bigint,
    site text NOT NULL,
    kind text NOT NULL,
    summary text NOT NULL,
    codes text NOT NULL,
    first_run_id bigint,
    run_id bigint,
    opened_at timestamp with time zone NOT NULL,
    acknowledged_at timestamp with time zone,
    acknowledged_by text,
    resolved_at timestamp with time zone,
    thread text,
    announced_codes text,
    announced_at timestamp with time zone,
    settled boolean NOT NULL
);
CREATE VIEW public.incident_history AS
 SELECT i.id,
    c.dataset,
    i.site,
    i.summary,
    i.opened_at,
    i.acknowledged_at,
    i.resolved_at,
    i.kind
   FROM (public.incidents i
     LEFT JOIN public.copies c ON ((c.id = i.copy_id)));
CREATE SEQUENCE public.incidents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.incidents_id_seq OWNED BY public.incidents.id;
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    site text NOT NULL,
    recipient text NOT NULL,
    thread text NOT NULL,
    message text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    attempts integer NOT NULL,
    next_attempt_at timestamp with time zone NOT NULL,
    daemon text,
    error text,
    sent_at timestamp with time zone
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.splits (
    run_id bigint NOT NULL,
    "position" integer NOT NULL,
    name text NOT NULL,
    status text NOT NULL,
    expected bigint,
    expected_from text,
    expected_is_minimum boolean NOT NULL,
    found bigint,
    complete boolean NOT NULL,
    shards bigint NOT NULL,
    bytes bigint NOT NULL,
    batches bigint,
    fingerprint text
);
CREATE VIEW public.split_history AS
 SELECT r.id AS run_id,
    c.dataset,
    c.site,
    s.name AS split,
    r.depth,
    s.status,
    s.expected,
    s.found,
    r.finished_at,
    r.started_at,
    s.complete,
    s.shards,
    s.bytes,
    s.fingerprint
   FROM ((public.splits s
     JOIN public.runs r ON ((r.id = s.run_id)))
     JOIN public.copies c ON ((c.id = r.copy_id)));
ALTER TABLE ONLY public.baselines ALTER COLUMN id SET DEFAULT nextval('public.baselines_id_seq'::regclass);
ALTER TABLE ONLY public.copies ALTER COLUMN id SET DEFAULT nextval('public.copies_id_seq'::regclass);
ALTER TABLE ONLY public.incident_events ALTER COLUMN id SET DEFAULT nextval('public.incident_events_id_seq'::regclass);
ALTER TABLE ONLY public.incidents ALTER COLUMN id SET DEFAULT nextval('public.incidents_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.baselines VALUES (1, 1, 1, 'e326af2a352e5a88e537c4dbf648a559', '57645373e32daf9779561c4f02200e692b74cd745c77bc890f1ca93eb22b574e', 'unreviewed', '2026-12-29 14:08:14.04875+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (2, 2, 2, 'd02c5123d56796b81ab62892c658e3a0', '52e60185c6b8f92f424dc1462e468340813ebaf005376eaf039fa1e8804f1409', 'unreviewed', '2026-12-29 14:08:14.538658+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (3, 4, 4, '54fde8b9164b78ff61d43814f47b06a2', 'd0d1fe16688a9b80eb1637737562e27095dddb755f4d594c535689b68604ccd0', 'unreviewed', '2026-12-29 14:08:16.746338+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (4, 5, 5, '1a8e63a5d72bb1adfb1baa354d18f807', 'd7d524a469482238419fcae200252cc687ad40c22382f6df88236fb8e410f5ff', 'unreviewed', '2026-12-29 14:08:17.176721+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (5, 6, 6, '2159df960d88bd96f4a09068cd05bee1', '5b6af6cb855a361849f81c9938fbe5bdd6460c872a952ead687766cb705376cb', 'unreviewed', '2026-12-29 14:08:17.620687+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (6, 7, 7, '42adb4ee4917558286c444db683b8fdb', 'efc5e7f59f0e0681462d4be3db0edd5799dd9013761df34e574ac204b7304db3', 'unreviewed', '2026-12-29 14:08:17.860078+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (7, 9, 9, 'b1fff5049479bbe374de3b0ccceeda51', 'f22e91073f8ff530934ee81e94905fcd418f571f25be535409a3aaa56ae2c6f2', 'unreviewed', '2026-12-29 14:08:18.122026+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (8, 10, 10, '963b3c6e528062868114462269742796', '59133ea0fd46bceee08e30be6cb7334e6c866fb769fef74173cac633e06dee31', 'unreviewed', '2026-12-29 14:08:18.269131+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (9, 11, 11, '6c5bbbf9eeddd93e3f1e4ba8a34f76f2', '01574e669d413bc6d1e9e7350f0577e09fcf8b17f5dcb2f15b1bcb7899c17d01', 'unreviewed', '2026-12-29 14:08:18.38737+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (10, 12, 12, '40a2e6fef13d47d28a4f48660f4dc373', '3c4edc57a5051aa2d774db0495dd322138ef12f9bc4b34b441c8192ae055a7a3', 'unreviewed', '2026-12-29 14:08:18.610061+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (11, 13, 13, '4800d3537ef036ef88d10bf3841f4573', 'c8523479bdeda93c580307409ec783bc2b21e43ba0be4a2ada74298eb3eb2155', 'unreviewed', '2026-12-29 14:08:18.810588+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (12, 14, 14, '50c5dcb2d2aec61ee8c4d0a4d0a2ff6d', 'a50727dece54a066e43f2501df19d4a30e5913e15e9108d2927cea1464a2671f', 'unreviewed', '2026-12-29 14:08:18.915074+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (13, 15, 15, '29a19aac4a5b07dcf11e90020eaa61b7', 'c847ad62b25f5bce06dd2d8d6bb26c44e15675d6e4cffe4590703b96bb7ddfaf', 'unreviewed', '2026-12-29 14:08:19.112445+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (14, 16, 16, 'ec25d7f89535b79390389ad5874f32fc', '6c73089f3e0dc03304f1ce6f581a65125843e4dd78545421aa8c34e4dcdc12fa', 'unreviewed', '2026-12-29 14:08:19.546179+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (15, 17, 17, 'fdcdf3519b8c81e77260640f4be953f3', 'ff72e1048f139ab1cf0d8a64cd916b0f7007eed166b6fce21cda064ebebeaad8', 'unreviewed', '2026-12-29 14:08:19.676213+05:30', NULL, NULL);
INSERT INTO public.baselines VALUES (16, 1, 18, '377a6e52eb9297a9d1183d08365472f1', '64bb628888cd34933f9c1b4e66da49c1dcec6c90440758b54e14ff065d1007cb', 'accepted', '2026-12-29 14:08:21.932118+05:30', 'root', 'relabelled');
INSERT INTO public.blob_parts VALUES ('e326af2a352e5a88e537c4dbf648a559', '8f235ef056d8d9e8e686174d3a6b79ba');
INSERT INTO public.blob_parts VALUES ('d02c5123d56796b81ab62892c658e3a0', 'fa1531df385bcd9f5945e04006420bf8');
INSERT INTO public.blob_parts VALUES ('53a0dff0a622a847d0725847ec631658', 'ca06872a2f92250007218d8bc623663b');
INSERT INTO public.blob_parts VALUES ('53a0dff0a622a847d0725847ec631658', '51c9ed5a8fca60c9a0d04aeb088c6bfc');
INSERT INTO public.blob_parts VALUES ('54fde8b9164b78ff61d43814f47b06a2', '0c08e37eb49824cb1ae99339569fcd0d');
INSERT INTO public.blob_parts VALUES ('54fde8b9164b78ff61d43814f47b06a2', '1b168fa45b840eb24bc7df030a789587');
INSERT INTO public.blob_parts VALUES ('1a8e63a5d72bb1adfb1baa354d18f807', 'b38cb26550cdc719b8f41ffd6cdf706e');
INSERT INTO public.blob_parts VALUES ('1a8e63a5d72bb1adfb1baa354d18f807', 'ae261c1008782f64ed5793f7b6720a36');
INSERT INTO public.blob_parts VALUES ('1a8e63a5d72bb1adfb1baa354d18f807', 'b5bf4bb9b0fdfdf8f670b6dc0885adcc');
INSERT INTO public.blob_parts VALUES ('1a8e63a5d72bb1adfb1baa354d18f807', '0398c331757304d56180534eec64df37');
INSERT INTO public.blob_parts VALUES ('2159df960d88bd96f4a09068cd05bee1', 'c9381836fa13ec2169a828d9ea40121a');
INSERT INTO public.blob_parts VALUES ('42adb4ee4917558286c444db683b8fdb', '35cd190ce89cb0cc25164a48433199ce');
INSERT INTO public.blob_parts VALUES ('ffe44709a693b9cf77f77ba6afed33b4', '5c68a382455a143aaab576de1a893534');
INSERT INTO public.blob_parts VALUES ('ffe44709a693b9cf77f77ba6afed33b4', '0845708eb5b3b8ce4a07d896387f81b6');
INSERT INTO public.blob_parts VALUES ('b1fff5049479bbe374de3b0ccceeda51', '1b6328a048e45a2266a03ffa79e7ec13');
INSERT INTO public.blob_parts VALUES ('963b3c6e528062868114462269742796', '7557815d04a5012cc96c955c69d067b0');
INSERT INTO public.blob_parts VALUES ('6c5bbbf9eeddd93e3f1e4ba8a34f76f2', 'd225fb9c221dfc3d1e43d721da2bd3bf');
INSERT INTO public.blob_parts VALUES ('40a2e6fef13d47d28a4f48660f4dc373', 'eb01f65822cc730f77aa5f7ed6d9d76d');
INSERT INTO public.blob_parts VALUES ('4800d3537ef036ef88d10bf3841f4573', '03c3008a64db40fe22dcca9c002f28ec');
INSERT INTO public.blob_parts VALUES ('4800d3537ef036ef88d10bf3841f4573', '6483bd46c416beb77a6e10078461ef25');
INSERT INTO public.blob_parts VALUES ('4800d3537ef036ef88d10bf3841f4573', '45a88dec2b79e34a64bb990b2227168d');
INSERT INTO public.blob_parts VALUES ('4800d3537ef036ef88d10bf3841f4573', 'e86aef5eee85c5e35459f09549bbab70');
INSERT INTO public.blob_parts VALUES ('50c5dcb2d2aec61ee8c4d0a4d0a2ff6d', '046b390ded5a779c69ff8a4f4eca777e');
INSERT INTO public.blob_parts VALUES ('29a19aac4a5b07dcf11e90020eaa61b7', '4b4ccb2305fb16cea1a1c6f6ad84b61b');
INSERT INTO public.blob_parts VALUES ('29a19aac4a5b07dcf11e90020eaa61b7', '764e09cc92cbd1031bd95762c7f2efbc');
INSERT INTO public.blob_parts VALUES ('ec25d7f89535b79390389ad5874f32fc', 'd235897406b37b4f6ca025a3e40f10d0');
INSERT INTO public.blob_parts VALUES ('ec25d7f89535b79390389ad5874f32fc', '28293efeb87a8678674ebab336f59ecb');
INSERT INTO public.blob_parts VALUES ('fdcdf3519b8c81e77260640f4be953f3', 'f628255eb5f40b0deb8883a4df730db4');
INSERT INTO public.blob_parts VALUES ('377a6e52eb9297a9d1183d08365472f1', '844f9dae4443c75b53b73f2b7d85f12c');
INSERT INTO public.blob_parts VALUES ('c9245f38e428d77531bfa26a116a1f97', '3da4b00ca6e6d0fa2c0036014e950980');
INSERT INTO public.blobs VALUES ('8f235ef056d8d9e8e686174d3a6b79ba', '\x785e8dcd310ac3300c85e1bb647640922dd93a4bc82059167469a1f4fe9466cad87f7abce53b8eedf3b6c773875ffb2baf415b219256b05ff7bdb2b9d5cea4ad57e5654e9aa94b921b2ec719a31a309bcb201e863455d99d6346edaaa3c656da59ee2cfec59aa84e06e9e14ce83ac010677af641e45e578256084dd40ceb26d642a0224c8f2ed87eecf905b8ab3bf8');
INSERT INTO public.blobs VALUES ('e326af2a352e5a88e537c4dbf648a559', '\x785e0dcb311283201005d0bbfc9a224a8485ab3014cbb02a239a8c6ee778f7e4f5ef06f7e573365d774494ce9b58185cdfdef442bca127b703319149d924d03cda49e6d7e42ad520248edce0dfd5b22b3e1446ce8fc12eca9595ff2f3f3f2c5c1f0c');
INSERT INTO public.blobs VALUES ('b1577069ed5dc3b64998e85a87c89083', '\x785e5d8fe10ac2300c84df25bf8bb86e4ee9abc890ba4517c86ab11d2ab27737a930c13f5f7ae1c25ddf9022534ee0deb05520e384219f52c45e35fb33b23e86fc8a080e28e4b6010369f4aa8f6166ee160334f9abe89f7116e7e1cf68d4fd45dd2d7215efb70b71b95b93fadb1c32b883818902b84aa67f82dbcb442f8b7ad3da9d819e7d4a589a57e0ac015bbc756153b82b6c0bf7424d5c7bfe6246a4eb2889c7ca9aca76061e34e471d5a52745640a5254cbeb66f0fae1415cddf201e1fe6429');
INSERT INTO public.blobs VALUES ('fa1531df385bcd9f5945e04006420bf8', '\x785e8dcdbb0ac3300c85e177c9ec806e96e4670919645b862e2d94be3fa59932f69f0e67f98e63fbbce3f1dce1d7fe5ad7a0ad10a914b4ebbe573658b34660e2e484555d563acc6eaa33dc5d86628ce9d1a32e5f02164023b352371633dc8a9ce5cee25f6c369d2a6cd498b8369ed1b97b436841015dd9bda5b5a8d0a48f3ec255060e83aa0a29e3c79e5f03653bc1');
INSERT INTO public.blobs VALUES ('d02c5123d56796b81ab62892c658e3a0', '\x785e0dcb3b0e80201005c0bbbc9a02050c721542b10828113fd1ed8c77d7e9e701b5f9b82a2f1b1c62a3352b08dc67ab7cc33de08bea0ee7adf0417814ea8cea5251d6c4298dc58cda64a9a51c742f63b108e115d8325322a6ff85f70328f11ebf');
INSERT INTO public.blobs VALUES ('84dd423e2b1807843d7c3edf2ac77982', '\x785e5d90d10ac2300c45ff25cf41dce654fa2b32a46e710b64b5d80e95b17f372da8c397d39bd0cb4d3243f0c2318099619b404223b9780e9eda54f3687b4aa28b2faf022676f1080861b0a93eb949047fa89a0541ec85646d52cf7ef7676a16fde9efb72b4b0ef826b5b7c94530478481b81f549e8a128bb241787017876fbd4efa99467660b608a37d8239e84b561bd5a64668c586409f650b84028cb2ccac32779975e63ef3a05cf2acec49d8e9b069ddd4e96cba4ea70335cb1b696f64ca');
INSERT INTO public.blobs VALUES ('ca06872a2f92250007218d8bc623663b', '\x785e4d88390ec0200cc0fec20c524273d0b7208614c8daa1fc5f3da65ab264b9d6b0e6b512bca4d3bfc0105924a27ef74f0c5bb1ce7e8021ec3b4a2657185204c0fba3903f27f32c3c86a91a776236205273a39c43c4d66e9cd61d29');
INSERT INTO public.blobs VALUES ('51c9ed5a8fca60c9a0d04aeb088c6bfc', '\x785e4dc8310a84400c40d1bb4c3d4226c924f12c6211e3046c1496bd3fa295affafc6529ff9f1fe7048fe9ca375aa988c2b5e9bbbf6a1991011a0296dd60b74d8680b87a77ef813408d55947989225cd029e8d8d36136cbb72a9bcae3701a21dfc');
INSERT INTO public.blobs VALUES ('53a0dff0a622a847d0725847ec631658', '\x785e25cb310ec3200c00c0bf786630242190af200663a0454dda2a788bf2f722f5f6bb80f6c7e76cf23c6083b4d3ab4ca0a07ff7261db60ba474812d6815a20ac084d6ad864cf5c62c88b81aedb24b6ccd64ed9420460572527b8f33ffcfa2d997bc90ab4c16d913669ca924748e6daa3cceade028429984c68bf70f5d162d2a');
INSERT INTO public.blobs VALUES ('3b5104c967d8960576a09549869dc097', '\x785ecd92dd0ac2300c85df25d745d66d8aec556448dde216c86ab11d2a63ef6e3ad1f977e59537a727a587241f1dc03ba6e0a1182089828c1ddab0f50eab5853671a8ca60e1727067ab2610d0a7c6b62bdb13db39a252b47056c76c8cf21c9acf2b75039ca4b773cec89a7068f4ed5a1b7010aada0456a5ab11b9d2a9d960a4e5487f6513f779a431d592812059d39df4e34f16221b662e33dde97d5e334013964b232425c422ef47f61c87fc120a1170cd91d835e2c3f304c2b0bed74d24cf41b1821539bf8196ae15f8e574c53b4b8');
INSERT INTO public.blobs VALUES ('1b168fa45b840eb24bc7df030a789587', '\x785e8dd03b8e03310806e0bb4c3dc9f230069f254a618391b6d991a2347bfb7552a5dba1e1170d1fdc6e1b5de10a5fcfe3f7f27cf4ef9feb331fd38f475ce0559723dfa16cbbd4baa3bea79fb56f3810aac6608f86054cb875aa3a0719a91914146c88901d9bcf6ee4a6342bce5993cae46dc7fbfe0f04cf4080cdc2b84d544293a1bd68cfd90bf2c2f71809b1bac3024aa6378f05ad1e912e50fd0c84ce40b80a675885c5001106cc120369b836586fe928deb34d55b7e6636d2f4660b5a1470dcd33103e03e9a3a110209401898e285c6d5d5e5da73926a7c9522aaf3c9a184960a354e6c200c35e90fb1fb1538d63');
INSERT INTO public.blobs VALUES ('0c08e37eb49824cb1ae99339569fcd0d', '\x785e4d883b12c3200c05ef428dc9131f09cee2710132b4cc3834b97d1257de667776df8d777078adf9d9567f2fb7c6d5755ee7863fdb1c7790b1891996e4de4fac495e09143390444a0e94c587544ba883147128c5d6a478c24fc27da07222e5d64e2e2add58c2717c01bb952356');
INSERT INTO public.blobs VALUES ('54fde8b9164b78ff61d43814f47b06a2', '\x785e6d8f416ec3201045efc21aa533cc802157b1ac6a80a175eb38554c5651ee5e47c9aaeadf3fbdf76f46968ff365ee9f27733479916f2563cdf6b3cc7d33c79be9179957731cd98e931d0d660cb109fb1c19343bce65a80d086488c9c7c14c93355db7be23084f060a44a54133a7e8b864144d8928f9905aa95077e66ecd49bb54e9b283a3710738c05b53e9d78b6e87afedbc1acb801607f83b6b5255c79a22578190818188636587042ea106549f72084909f7eec611d11552a03c8886b21f5eafcbf2487d7a1f199bf6f7796de7971b63f8df0d2c223e606b8ab9103940df9461c0fda02781d81cb047c97128b156d406c117e7a93adf24bcdcd3fd1736376d1c');
INSERT INTO public.blobs VALUES ('75f5a9398f32be849ecfb319b1f2d825', '\x785ec552db6ac3300cfd173d8b513769d7e6574a185ea23506c535b3c3364afe7d9258b3b03e6c6f03732cc9ba1dc957c88943c9d05c61a3404c23c5f2941375aa87d19f4985be7c2411600ab11c00210f5ef5539c98d16df554ed8cc0fe99781d20fefbfa47403b8b677abdbc04b6e44b95ee32c5024d8d3050380f229e2c778bf016fa322cfabad277d01822341b84d1bf4353c94d5e0cee6187d0b1cf996e441d82930784ad6125385b4f211187284d292f3188d77f0d6599e4173fa7c4d6048f3782f59f0822d4467667b8377c343c181e6d0878b70cadfbdb36ee472796deebe7e96567edfc09c50ab95a');
INSERT INTO public.blobs VALUES ('b38cb26550cdc719b8f41ffd6cdf706e', '\x785e5dc14b0a85300c05d0bd745c34e94dfa598b3890983e1e4811d1fd3bf79c6509f7b5fdc76cdb3dd3748e5f88ca2972a1af189c3b39552343ab3581a5c1349bb0006425672705b06b733331a7d27bdaab404a574888e3398e757d01f2f01e83');
INSERT INTO public.blobs VALUES ('0398c331757304d56180534eec64df37', '\x785e5dcb310e83300c40d1bb648ec086382667410c76ec202414106aef5fe6fee54d7f5dc3e791a38f76ed230c77df43249c2232fc1783d3ccc22adce0a54815ccf3d22069f6059b2505312273f79ad5946b492e4405dea32084d8bfe7b96d3f5382208d');
INSERT INTO public.blobs VALUES ('b5bf4bb9b0fdfdf8f670b6dc0885adcc', '\x785e5dcb311280200c05d1bb50334a2221fcb3381620c686712cd4f36bedd66fe7d93da58f6bb9c6309cc7eebc107bd2f0cfbb98986b6b1549b052b44875b2a91902d4be6183a65c45086c5983e82631b3157c5000387fdcbd2fcb0b9f9e1da3');
INSERT INTO public.blobs VALUES ('ae261c1008782f64ed5793f7b6720a36', '\x785e5dc9311284200c05d0bb50336b3e2412cee250b889d8306aa3e777eb7ded5b96f0ac63f2739fe8731d7b88821451e85f0ccae84ea99a14b7599daaa5cab6593235f00cf12e15d092a5eb0ab07e2d437e97d999423cee315a7b01a8b71dd6');
INSERT INTO public.blobs VALUES ('1a8e63a5d72bb1adfb1baa354d18f807', '\x785e6d8d416ec3300c04ffc2b30f942851b2bf12f84091626ad4698a44c825c8dfab07147b5aec60f60d725eef8f637cdd608376ca772758e0f97b1ee309db1bc6438e1fd82e71b980ca989bddafb0cfd6a86a8b9c33aa69096bab9e82bbb19a17e43e51a4b52a5128b91026cb1c2a664abd2b27732ab0ef0bbce4fcdf9f9ba7d6d6866e33d5b9606353ac358ba94ebff4c84103622d353aa76eb9ace4a5718928c4d3ff59e0d687980c992ffbe70f7cca45b4');
INSERT INTO public.blobs VALUES ('d440bfc72c1f1b777439a764d520112e', '\x785ee591410ac3201045ef326b17352da5e42a418a8dd3383031520da504efde318b24f40add8cff8b9fe7d7055264ca09da054e7520e38821df53c4be7a1aed8055b8fc892260a6906fa020795b7d176666b58fb3290ad83e908f21c95c2f3f2153e4647c4d4fe215b091fa690e19da4681471abcc84e374a3746c19b5cf69b3f92f650cf36255c1bf556c25a819b0659cb0aa4884c4188f5ceb2a1ffb0b5d476b67eac93b734e50b6357a992');
INSERT INTO public.blobs VALUES ('c9381836fa13ec2169a828d9ea40121a', '\x785e5dcc410a84300c40d1bb745d862436693c8b88b4da8820559c7a7f5dfbf7ef0f836b57daeaf46fa96d47fd9d75759e913c46f8e65d099a8dd362bd121908e49935980a33664410e24ea294998b69170bd2bb8a7d86972d01c1f97aeffb383ebfb42051');
INSERT INTO public.blobs VALUES ('2159df960d88bd96f4a09068cd05bee1', '\x785e0dcb3b0e84201405d0bddc9ac207c6005b2114576566c8e027fa3ae3def5f4e702db773baafe16448c8dffe26070eeadea8978410fd615318949d9244cc179f16ef8505c99ac0c81defa3914f69d582172be0d96a29ca97c5fbe1f1b011e86');
INSERT INTO public.blobs VALUES ('007c77f798c15464cf32c311edca8dc4', '\x785e458e310ac3300c45efa259439d2e255709a698588d058a636a855282ef5e2b43ba7cde17d24307d422ac15c6036e1624b452d6672d345be7352c6410f55b3ac0ce591f805053b03ee55d04ff71f7ad2194f7f66239ef2ec1bced596174088978491d2737a01b3cc287a3a6ab9f022e249cbbc1d43689c13e897dcbb71fee813cd7');
INSERT INTO public.blobs VALUES ('35cd190ce89cb0cc25164a48433199ce', '\x785e958e4b0ec2300c44efd275003b1f273e4b55212776109bf22bf7a7ed0a96bcc568a491466f1c0795454ecb53aef3f962f301360eb7be173cdee5f978db32b894d961ded76fdc1002798b3d9927d5e08b3685902052a2e80b83961cd93a3018d62ad092168ba92818b1611f9c9fdc8fc6ab2fff6b5411860ab5d09a45ea7aadca397a046abd2665ee5d883217c8a9b51851027ac1d5048570d3983edfe04835');
INSERT INTO public.blobs VALUES ('42adb4ee4917558286c444db683b8fdb', '\x785e0dcb3b0e80201005c0bbbc9a42040d701542b1ae4489f8896e67b8bb4e3f2fa82ee75d64dd113055dab281c273d5220fc20bb9a91c08d1aa9854841978d6bee3ec3c4f1d733fe8d19275d618ed3d67a4d414f62c3493d0ff52fb0026031ebd');
INSERT INTO public.blobs VALUES ('b87c9c1510da7874afaba20f76269296', '\x785e2d8c410ac0200c04ff92b3879efd8a48919ab6816883b18752fc7b0df43230c3b22fa8307505ffc26240c682b5af2ab8995336e6fe088207ed8dea010ef44c1642bd99e3180ea45d3bf14c56a6922053fddd06399574e07c0b717c79792944');
INSERT INTO public.blobs VALUES ('0845708eb5b3b8ce4a07d896387f81b6', '\x785e5dc5310e80300800c0bf74ae068496f216d301a5cc6af4ff3a7bcbad6b3aecba2798bfce67dc2973838c027f39558a0857e4568948cb3e1ca315676fc041c2a10595c49c03a0e0ae5bb5c16184c62298f2d2fb0ba8fe1d8b');
INSERT INTO public.blobs VALUES ('5c68a382455a143aaab576de1a893534', '\x785e5dc54b0e82400c00d0bbcc7ac452a6bfb310620ab4c48df133de5fd6becd9be772fb743fee8fe3faf477bfc070f6fa462f95b0d551e05f2d0ed3e6ca78c61994826eb405459b1c2cda8ea099a2bbd0a8ecc2bc9ab085364a37915271597e4c74211c');
INSERT INTO public.blobs VALUES ('ffe44709a693b9cf77f77ba6afed33b4', '\x785e0dcc411283200c05d0bb64cd021b02d1ab302c3e425ba6da76949de3ddf500ef1d84e5f5db5a7faf34515ef0a94c86f6ffd2fa4ed3417d43fbd2149d89c944b2ea2458ad5932679dab830d4547cf1a9e3a647f5b99bd82f5e1443038069025f85207e8c8c28e523a0dadb5a3a0e3aed37901abac276c');
INSERT INTO public.blobs VALUES ('1b6328a048e45a2266a03ffa79e7ec13', '\x785e7dcf390ec3300c44d1bbb8560c6e5a7816c38548515d10c3f0fd1117418a1419fcfe61b66d39fa793d60bde619fe3ac79210991256f85d5ad831d0496aa78a84dd4640f7828d8575825a36187a576390ab378e225333641a94a12e89f6f411f12baed7f3f8a70a10b6593ce73090f0025c701a186b6f930258bd9456750ad8f42e41b9a083aa4a98df8f68dfdf018b3d3b');
INSERT INTO public.blobs VALUES ('b1fff5049479bbe374de3b0ccceeda51', '\x785e0dcb3b1283201405d0bddc9a4281a0612b0cc535792a13fc8cbece71efe6f4e702ebb41d45e7051143e54f1c0ccebd163d112fe8c1b222266f523609ed109cedd9f85efc8bd686c0c68d23bbb774f2691d72be0d16517ea9fcbf7c3f1d071eb7');
INSERT INTO public.blobs VALUES ('9d37723a9c34f4c749807ebc66b4fa60', '\x785e5d4fd10ac2300cfc973c07d9ea14e9af8c22758b5b20abc576a88cfdbbedc06df892dc851c773741f0c231809ea0c883840672f11a3c3599f3603bcaa08d1f9f008cece20510426f33afdd2882db389a1941ec8d642f4a9a73f5273273faf4cfc79d6531589d9ac7e822e80aa127eefa04eb5261a90cc28bdbd8af7cefb4890676a00b84c1be41976993cd87c309a1111b02fdca2a8412b49a971cec49d8a520b94abeb436376f939999bf95a45e5e');
INSERT INTO public.blobs VALUES ('7557815d04a5012cc96c955c69d067b0', '\x785e5dccb10d80300c04c05d5247280683fdb3208ac476241a0a40cc0f3537c0ad6bbacfba1f835d4fca63c924e52f272f8b28514898b0f4164ea5566752f068618a5ee7d62682ba893400a6c19d61f059f1cddbf602f44d1c82');
INSERT INTO public.blobs VALUES ('963b3c6e528062868114462269742796', '\x785e0dcb3b0e80201005c0bbbc9a023f0bc25508c50a4689f8896e67bcbb4e3f0fb8cec75564d9e031565ea70e0af7598bdcf00fe4e2b2c3875685a8022c911d1acaba67d24d9b9233c91125e3b23676d488f155d826e1ccc2ff8bef070bbc1e31');
INSERT INTO public.blobs VALUES ('2dd569035ea225e01f73931edc54818d', '\x785e858fd10a83300c45ff25cf32b4ca1efa2b4346b1990bb4b1d80a13f1df976cb88731d84b2e5ccebd4936c82950c96037a87560c0885cae39e1f0317d591382855c66e2112ac877a7c6859710fabd8246d183222ee7ee0764fe435295e6e94641cab777eb302d5cc09a0a2231d846d43dc0b6a2e8c430a75a52afee2f54238a7607da0aaa1b28612096157abe3ade4537a29787fafd091f6e568b');
INSERT INTO public.blobs VALUES ('d225fb9c221dfc3d1e43d721da2bd3bf', '\x785e5dc1410e84200c05d0bbb02633055a9a7f16e382024dc6184dd4fbc7fdbcb72c61b4a77d9fabfd8ecf769fc71e226252fa1743862552119071e960d349d9b82696524db9034d8d441d52c5e1dda7e870ef73d49211625ad717c3c21e2c');
INSERT INTO public.blobs VALUES ('6c5bbbf9eeddd93e3f1e4ba8a34f76f2', '\x785e0dcb3b0e80201005c0bbbc9a864563e42a8462714189f8896e67bcbb9653cc036ef371555d3678a4c66b7630b8cf56f5867fa017d71d3e5813a20910a2bea47122b252262736774e861f4c495c2a88f135d8b2b2b0f2ffe2fb013d6d1f96');
INSERT INTO public.blobs VALUES ('e7761c534d954447eddd475cb954e3ac', '\x785e2d8c410ac3300c04ffa2b32929941efc95108288d556202ba656a025f8efb19a5e76d981d91d6a11b60a7187c1838432a9cdb5d0e21b3d927d0b410456bbdf20407da1ef513791a9b500e5bd3e583afa0bcbbaa941bc06c8ac67e3e76c420797e1a7712161ed9e3f394998f149a97f4fed00b0f532fc');
INSERT INTO public.blobs VALUES ('eb01f65822cc730f77aa5f7ed6d9d76d', '\x785e4d884b0ac0200c05efe25a21f1977896e2226a03ddb4507a7f6a5d75e0f186d936f3dc729c0e3edca54bd0d850182cd2ca7fac91269d6944da0b7a2a438646622f009c408722ce690eb90033f5a0a1619e1f7b4c3a8bb154eb0b02761e13');
INSERT INTO public.blobs VALUES ('40a2e6fef13d47d28a4f48660f4dc373', '\x785e0dcb3b0e80201005c0bbbc9ac24f6495ab108ad50525e227ba9df1ee3afd3ce0321f57d66583c358788d2d0ceeb364bde11ee8c57987f3647c301e71acea64bbbe69a689da2a11317789a2581984ac2084d7608bcac2caff0bef0736391f5d');
INSERT INTO public.blobs VALUES ('2d1a3760fa3d66f207db1e181f193409', '\x785e5d90dd0ac2300c85df25d741ec369dec556448dda20ba4b5d80e15d9bb9b16fcc19b8f9cd0d393e4093108a708dd13d61924e4c8a7430c3464cdce9e2917637a042d60669f768010279bf5decf22f845dd2f08628f24bf26f56c9b3f53bfe8cb70bd9c584ac02769b8cc3e41d7224cc4e749cbbda9d0543dc28dc7347df46fd2d7e4d843b74670f65e3e7164b551af36ad696a84416c8cf45ed82018e894556153b829dc16b6caa54cca8184bd8e9a97cd9dd1e6db8c3a4ebfbc00ae266489');
INSERT INTO public.blobs VALUES ('45a88dec2b79e34a64bb990b2227168d', '\x785e5dc1410e84200c05d0bbb026a3857e4acf625c142c6e8c3191b9ffece7bd6d0bd3dfb9749bcbfa79ee3344508a24ebbf180e68476ddac48ccd598d2b4a077915d75ac09a7034ce85fb484220193a148d72838f1ce2fdbdae7dff01ef611edb');
INSERT INTO public.blobs VALUES ('03c3008a64db40fe22dcca9c002f28ec', '\x785e5dc9310ec3200c40d1bb30a3629b10c359a20c36e07688d2a825f74fd5317f7bfacbe246ff8e506584f308eff1ea9f3fe071ec4fe7139247867bde71a25862e14e1108046cceca04d6b1984ed87285590c544c4905526d9d1b88e5dfcc8ce4fc7e6edbba5e2b5023f4');
INSERT INTO public.blobs VALUES ('6483bd46c416beb77a6e10078461ef25', '\x785e5dc1311284200c05d0bb50336a209f90b3381609c2368cb385eef9b7f7bd7d0f3f9b6bb37bdd96eff509119422c9f616c3096da8ae2e666c9dd5b8a23450afd2b516b0269cceb9701b4908244387c2293bfac8215ecf9cc7f107b7861e5e');
INSERT INTO public.blobs VALUES ('e86aef5eee85c5e35459f09549bbab70', '\x785e5dc9310ec3200c40d1bb30a3629b12c359a20c36e07640695425397fab8cf9dbd39f6777ca0855f6706ce1b3bffbf7023cb6f5e57c42f2c870cf3b4e144b2cdc290281804d5999c03a16d327b65c61120315535281545be70662f93f332339bf1e632ccb0fed0d2377');
INSERT INTO public.blobs VALUES ('4800d3537ef036ef88d10bf3841f4573', '\x785e5dcc3b8ec3300c45d1bdb0764153d4cf5b095c90143513c4418258481364efa37aaa575cbcf301397e1eafebf8bdc3067ac8cd032c703e8feb3861fbc0f073c076a1e5022603f6b91ca594e6469aab0796c4aab5a212515e5369f38fc1026299a9296377a26626d510a95371837d5fe02dc73f397109da3819af495d7396e42b622e9c56ef14a7ec2589f7e8ee255af41039d68e35725515cd38e5ef02771fd264c8f4f7ef1fd52c41bf');
INSERT INTO public.blobs VALUES ('6eb709ef8ba114a3d2b420517cb1f74a', '\x785ee591410ac3201045ef326b174d5a4ac9558214abd3383031520da504efde318b24f40add0cff8bdfe7d7055264ca09ba054e7520e38821df53445b3d8d66c02a5cfe44113053c8375090bca9be0f33b3dac75917056c1ec8c79064ae979f902eb233bea627f10ad848769a4386ae55e091062fb26f5ad5b45ac19b5cf69b3f92f690659312ae8daca9e794154411998290ea5d65a1f9a3b652d799fa914ede4e972fa703a56a');
INSERT INTO public.blobs VALUES ('046b390ded5a779c69ff8a4f4eca777e', '\x785e85cfcb4a84310c05e077f9d7654cdba4499f6598452e0d88e320e205dfde2e74330866991cf271cee7e3ed551f6f0f7afad48fa3d45a2ac3fd94837dd2682e0bb1ad4063ea1d8973a94fcb8a59a901ca3ef519d0c500a34fea1eda16051de5f67ebd5eca2f67ff70d661c1401bd30291451440c67272c825c335bd4907a4843a6d86473af30ef94c30bfe79ef5699d5ebe76bffe77bf804a3224c945b681e6b93f7a264bb4d194f70eb2014b2e7613ce96ea60230760adf2035ebe01cf3b5ae5');
INSERT INTO public.blobs VALUES ('50c5dcb2d2aec61ee8c4d0a4d0a2ff6d', '\x785e0dcb3b0e80201005c0bbbc9ac20414e12a8462854589f8896e67bcbb9653cc036af371555936784c8d56d650b8cf56e5867f2017d51d3e6815a20ae8cc3069d765ce3d59ebd2e04a19c914c3e9b765c4f82a6c2c9449e87ff1fd0034f51f65');
INSERT INTO public.blobs VALUES ('87beb6659be58a046e34ab480e2dc99b', '\x785e2d8c410a80300c04ff92730f9efd8a142936d6405a43530f52fa771bf0b2ec0ccb7650616a0a6b87c502193396b6abe0615cf1b86bb416db2b082b68ab541238d02b98d8cac3ecc77020f53e89a73233910499cacf3688218784f36df3e3033afe2af6');
INSERT INTO public.blobs VALUES ('764e09cc92cbd1031bd95762c7f2efbc', '\x785e6dce410a02310c05d0bb745d3449dba43dcb3048d34907651c04f5fe76a10bd12c3efccd7f992677bed6d5eec77bb3dd4e0f00385c6eabf31842f028a37f9f772d093008956249c594582b12e792c96a01c823547b14c3650c58460a49b4528d0db826e7f7e7b6cdfe97c60f1df93f1d22f6a84c0ac57a12b68268b92b61eed8506b9225e754b807640561618ae3b7ca1d4895dff4fc02fbbf41c1');
INSERT INTO public.blobs VALUES ('4b4ccb2305fb16cea1a1c6f6ad84b61b', '\x785e6dcdd10ac2300c85e177d975d1a44dd6f659c690264dbc700e61fafe4e1041f4dc1dfe8b6f9a866bdb2edb71535bed740780c36d3d0f01812860defff7c200d645a535104a9d99ac9631e734c6e6b1ee2572e1c45924b59e2d228a0960799528147508eb6359e6f023e347e6ff32a6961b6245a54254ab118340836e59abaa79dd81ea491cc55d99b4476328ee5e5229f496e727519443a7');
INSERT INTO public.blobs VALUES ('29a19aac4a5b07dcf11e90020eaa61b7', '\x785e0d8d3b0ec3201005efb2b50bf33104ae6251ec2ee0204312193acb770fed9bd1bc1bb01edfab8c77030f54f14c0a16e8bf5a46077fc3b8b07cc0ef7ad9a1343c529fb8613f3b843959a3d3ea989d648a625582a2dbac916cb34c9978ca9a343349b56e9984e18402059b6c30be34194110c233936960c481f32a3c7fef0d2e70');
INSERT INTO public.blobs VALUES ('6cdfa0e04e132598b2a48fbcc47c1404', '\x785e5d8fd10ac2300c45ff25cf7d102d63ec574691bac63598d5623b4446ffddb40f4e7d09f786dc9c6483149972826183432dc8b860c8e71471aa9e163b63152ebfa2085829e41e14246fab1fc3caacf672324501db0bf27748329dfe0b992293f171bf1237c08734ddd79061d00a3cd2ec458eba57ba370a9ee4b217df69d5e91fd21e9ad8a684eda3b652d451c162d3adaad2a814912908b61e5e3bced65127ab4d7903bef75b95');
INSERT INTO public.blobs VALUES ('d235897406b37b4f6ca025a3e40f10d0', '\x785e5dca310ec2300c40d1bb648e20b5631b9fa5aa90d3d85551a91085fb83c4c61fdef4c731ad775bfc38bf9eb6ee3fafe5747b2c290fa0900729ffe5d48d4cd9ba310106aa76d05229a49000e1ec959d1dd8446a5c301a7e476a10e43437b294f7f7b64dd307f1a3233d');
INSERT INTO public.blobs VALUES ('28293efeb87a8678674ebab336f59ecb', '\x785e5dc35b0ac2301005d0bde43be89d5787aca5149936d3a2441144d72ffe7ae0cc73b9dee3c8d7f913e3f782d3ed79944aec5ac9f1af962dac5b306f24d95c3985d45d1b56ac4d91dca5a39beea240ca44400bdf8dc3215358a98ff718cbf20506512094');
INSERT INTO public.blobs VALUES ('ec25d7f89535b79390389ad5874f32fc', '\x785e45cb3b0e83300c00d0bb78ce10e2900f5741196ce2b451435b41c482b87bd92abdf59d40edf1d96a7fae3001377a098282fddb6adf613aa16f54df30cd839a939a211b1c43f4563b46cfb6b885b41909c5ea32e8ac21250507b5ff30c14494221c3c05e76f569818d19531cac2f7b814acd22953a7fba5eb072af62c68');
INSERT INTO public.blobs VALUES ('1e13515831bc565e7c58de8d276d0072', '\x785ecd90d10ac3200c45ff25cf79589914e9af141952b31ab056a63246f1df1b37d87e612f977b0339dce4809c02970cd301972e1468a3586e39d1d2336f76a56e5c7925315039160d08d9db9ee75843c09f5c4d6b08e9b1df39bcf7be8065afb1c0342078e2d58b9d9546a50dc2935df1924785a3fa003851e028848e96c1f0bfe5a49db3fd4d4e4e30ed044ddd70e8');
INSERT INTO public.blobs VALUES ('f628255eb5f40b0deb8883a4df730db4', '\x785e85cd290ec3301040d1bb185b9567f12c678902c619bb248a4a7aff869494f4a3cfdeb69578bcae67a91db082b6df6a3926a94ee4c33b3ada60ca904c60e96d862561c208b7545bd8d29cc7a29c187284c61ca55eeff3dceb56c63f299d92b15b0337bda7c76459b00800c7e2e6d1d3142554d282b869c8c285374da05f69ff00aa05372b');
INSERT INTO public.blobs VALUES ('fdcdf3519b8c81e77260640f4be953f3', '\x785e0dcb3b0ec3201005c0bbbc9a02f14910574114bb0212144822bc9dc5ddede9e7048dd76f75794f44f0a04fb55038fea3cb81784216f52f62322a6595d01e2618ef2bfbe634eb52398460c995f6b4bab043ce5b6156a14242f7cbfb022e111f1d');
INSERT INTO public.blobs VALUES ('54460f07ae6486dd8aec6b3d5ef0a42c', '\x785e458e310ac3300c45efa25943e32e255709a698588d058a636a855282ef5e2b43ba7cde17d24307d422ac15c6036e1624b452d6672d345be7352c6410f55b3ac0ce591f805053b03ee55d04ff71f7ad2194f7f66239ef2ec1bced596174088978491da7c1e1e03cc287a3a6ab9f022e249cbbc1d43689c13e897dcbb71feec53cd8');
INSERT INTO public.blobs VALUES ('844f9dae4443c75b53b73f2b7d85f12c', '\x785e8dcd310ac3300c85e1bb647640922dc93e4bc820c9167469a1f4fe9466cad87f7abce53b8eedf3b6c773875ffb2baf415b21925650affb5ed91871acead8fa9c3d977530c404766810561b792ca615e2c9a0d0d9aa64758d404e5d7d2bed2c7716ff624dc60806d1e94ce8e362233db513b9d795302acc9138729a9a589b0215217caa60fbb1e717d0cc3c28');
INSERT INTO public.blobs VALUES ('377a6e52eb9297a9d1183d08365472f1', '\x785e0dcb311283201005d0bbfc9a26b20c84ab30148b803241cdc0768e774f5eff6e70dfaed1643fe0913a7f8a86c2fcf62613fe860c6e277c702a4415e088ea3b732122bd5a938c4e56d725d9ec4c7d2d2b627c148e229c59f8ffe2f3032b381efb');
INSERT INTO public.blobs VALUES ('d3bd2ccaf662715bb994cf9664003a79', '\x785eab562a2ec8c92c2956b2aaaed5514a49cc4d4c4f4d51b28a562a294accccd3350001ddfc3430c34829b6160089800ed3');
INSERT INTO public.blobs VALUES ('3da4b00ca6e6d0fa2c0036014e950980', '\x785e8d8dbb0ac3300c00ffc5b30392f5ccb7840cb22d4397164aff9fd24c197bd371cb1d47f9bce3f1dce0c7f65a97b4525b53ae6857be530bac29119838296189f34a87d94d7586bbf3508c313d7ac8f2c560016d644aeb466c86a5f259ef5bfc6b8bb92b531afac035677672714b21a168084eaa1cb66b120d899d4885b2c76ac6a830ac543acf2f0c523b92');
INSERT INTO public.blobs VALUES ('c9245f38e428d77531bfa26a116a1f97', '\x785e0dcb311283201005d0bbfc9a620d8a91ab30145fc184092619d9cef1eefafa7780f5f5db8bbe3778cc959f6c61d0feb568833fa03bcb173e8c2644136013fb5964a1cb2ec9cac722629d747d9e06999e82184f832d2b1395f78be70529c11ea4');
INSERT INTO public.blobs VALUES ('7d0eae43728c6824558f7a9c391e934a', '\x785eab562a2ec8c92c2956b2aaaed5514a49cc4d4c4f4d51b28a562a294accccd335000243ddfc3430c34829b61600898d0ed4');
INSERT INTO public.blobs VALUES ('4d5eb10a2f5a53f56ed5dda7cf212bcc', '\x785e5d8fdd0ac2300c85df25d745dc8f53fa2a32a46ed105b25a6c87cad8bb9b549ce0cd979e70c2399d2106a614c1ceb05520e3883e9d62c04e35bb33b23efaf40a0816c8a7a606037170aa8f7e626e170334baabe89f7112e7e1cf68d4fd41d52e7215eeb70b71be5b93badbe413d88381913cd8ad4cf704bb97894e16d56667a06317237e7b17060ab0c232b3caac3377994de65ea8a96bd75fd480741d24f55894a6285b030fead3b0eadc9502327929ab1fd04deff4d3bdb8dae50d390564ca');
INSERT INTO public.copies VALUES (10, 'sparse', 'local', '/srv/datasets/sparse', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.251951+05:30', 10, '59133ea0fd46bceee08e30be6cb7334e6c866fb769fef74173cac633e06dee31', 8, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (17, 'listed', 'local', '/srv/datasets/listed', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:19.664052+05:30', 17, 'ff72e1048f139ab1cf0d8a64cd916b0f7007eed166b6fce21cda064ebebeaad8', 15, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (11, 'bag', 'local', '/srv/datasets/bag', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.374188+05:30', 11, '01574e669d413bc6d1e9e7350f0577e09fcf8b17f5dcb2f15b1bcb7899c17d01', 9, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (3, 'leaky', 'local', '/srv/datasets/leaky', true, false, false, '[]', '[{"split": "test", "depth": "pipeline", "status": "failed", "codes": ["split_overlap"], "run_id": 3, "seen_at": "2026-12-29T08:38:15.521494Z"}]', 'failed', 'failed', 'pipeline', '2026-12-29 14:08:15.521494+05:30', 3, '2752ad5aa02eace75b7d8d96c496de1b8ca9b2d95b0cc62928110e28077ce670', NULL, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (4, 'versions', 'local', '/srv/datasets/versions', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:16.727042+05:30', 4, 'd0d1fe16688a9b80eb1637737562e27095dddb755f4d594c535689b68604ccd0', 3, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (12, 'waived', 'local', '/srv/datasets/waived', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.590766+05:30', 12, '3c4edc57a5051aa2d774db0495dd322138ef12f9bc4b34b441c8192ae055a7a3', 10, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (5, 'pets', 'local', '/srv/datasets/pets', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:17.152709+05:30', 5, 'd7d524a469482238419fcae200252cc687ad40c22382f6df88236fb8e410f5ff', 4, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (2, 'broken', 'local', '/srv/datasets/broken', true, false, false, '[]', '[{"split": "train", "depth": "scan", "status": "failed", "codes": ["file_changed", "file_corrupt", "size_mismatch"], "run_id": 19, "seen_at": "2026-12-29T08:38:21.021441Z"}]', 'failed', 'failed', 'scan', '2026-12-29 14:08:21.021441+05:30', 19, '4a95fccd97903d14acec9bd65ae8e59033c4ba8b7dd7a3a627d5f010d5dcc06b', 2, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (13, 'linked', 'local', '/srv/datasets/linked/set', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.791128+05:30', 13, 'c8523479bdeda93c580307409ec783bc2b21e43ba0be4a2ada74298eb3eb2155', 11, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (6, 'stations', 'local', '/srv/datasets/stations', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:17.603364+05:30', 6, '5b6af6cb855a361849f81c9938fbe5bdd6460c872a952ead687766cb705376cb', 5, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (7, 'hub', 'local', '/srv/datasets/hub', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:17.844428+05:30', 7, 'efc5e7f59f0e0681462d4be3db0edd5799dd9013761df34e574ac204b7304db3', 6, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (14, 'tree', 'local', '/srv/datasets/tree', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.899363+05:30', 14, 'a50727dece54a066e43f2501df19d4a30e5913e15e9108d2927cea1464a2671f', 12, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (8, 'staged', 'local', '/srv/datasets/staged', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:17.913675+05:30', 8, '67b7b20540f37dee178c847b4ac2907fa79a19fdc3a17a747a9c946a84014dd9', NULL, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (1, 'accepted', 'local', '/srv/datasets/accepted', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:26.530503+05:30', 20, '64bb628888cd34933f9c1b4e66da49c1dcec6c90440758b54e14ff065d1007cb', 16, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (9, 'feed', 'local', '/srv/datasets/feed', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:18.104073+05:30', 9, 'f22e91073f8ff530934ee81e94905fcd418f571f25be535409a3aaa56ae2c6f2', 7, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (15, 'masks', 'local', '/srv/datasets/masks', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:19.095306+05:30', 15, 'c847ad62b25f5bce06dd2d8d6bb26c44e15675d6e4cffe4590703b96bb7ddfaf', 13, NULL, NULL, NULL);
INSERT INTO public.copies VALUES (16, 'boxes', 'local', '/srv/datasets/boxes', true, false, false, '[]', '[]', 'passed', 'passed', 'pipeline', '2026-12-29 14:08:19.533436+05:30', 16, '6c73089f3e0dc03304f1ce6f581a65125843e4dd78545421aa8c34e4dcdc12fa', 14, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (1, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (2, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (2, 'pipeline', NULL, NULL, NULL, NULL, NULL, 2, '2026-12-29 14:08:14.520444+05:30', '2026-12-29 14:08:14.520444+05:30');
INSERT INTO public.depths VALUES (3, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (3, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (3, 'pipeline', NULL, NULL, NULL, NULL, NULL, 3, '2026-12-29 14:08:15.521494+05:30', NULL);
INSERT INTO public.depths VALUES (4, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (4, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (4, 'pipeline', NULL, NULL, NULL, NULL, NULL, 4, '2026-12-29 14:08:16.727042+05:30', '2026-12-29 14:08:16.727042+05:30');
INSERT INTO public.depths VALUES (5, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (5, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (5, 'pipeline', NULL, NULL, NULL, NULL, NULL, 5, '2026-12-29 14:08:17.152709+05:30', '2026-12-29 14:08:17.152709+05:30');
INSERT INTO public.depths VALUES (6, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (6, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (6, 'pipeline', NULL, NULL, NULL, NULL, NULL, 6, '2026-12-29 14:08:17.603364+05:30', '2026-12-29 14:08:17.603364+05:30');
INSERT INTO public.depths VALUES (7, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (7, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (7, 'pipeline', NULL, NULL, NULL, NULL, NULL, 7, '2026-12-29 14:08:17.844428+05:30', '2026-12-29 14:08:17.844428+05:30');
INSERT INTO public.depths VALUES (8, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (8, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (8, 'pipeline', NULL, NULL, NULL, NULL, NULL, 8, '2026-12-29 14:08:17.913675+05:30', '2026-12-29 14:08:17.913675+05:30');
INSERT INTO public.depths VALUES (9, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (9, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (9, 'pipeline', NULL, NULL, NULL, NULL, NULL, 9, '2026-12-29 14:08:18.104073+05:30', '2026-12-29 14:08:18.104073+05:30');
INSERT INTO public.depths VALUES (10, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (10, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (10, 'pipeline', NULL, NULL, NULL, NULL, NULL, 10, '2026-12-29 14:08:18.251951+05:30', '2026-12-29 14:08:18.251951+05:30');
INSERT INTO public.depths VALUES (11, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (11, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (11, 'pipeline', NULL, NULL, NULL, NULL, NULL, 11, '2026-12-29 14:08:18.374188+05:30', '2026-12-29 14:08:18.374188+05:30');
INSERT INTO public.depths VALUES (12, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (12, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (12, 'pipeline', NULL, NULL, NULL, NULL, NULL, 12, '2026-12-29 14:08:18.590766+05:30', '2026-12-29 14:08:18.590766+05:30');
INSERT INTO public.depths VALUES (13, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (13, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (13, 'pipeline', NULL, NULL, NULL, NULL, NULL, 13, '2026-12-29 14:08:18.791128+05:30', '2026-12-29 14:08:18.791128+05:30');
INSERT INTO public.depths VALUES (14, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (14, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (14, 'pipeline', NULL, NULL, NULL, NULL, NULL, 14, '2026-12-29 14:08:18.899363+05:30', '2026-12-29 14:08:18.899363+05:30');
INSERT INTO public.depths VALUES (15, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (15, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (15, 'pipeline', NULL, NULL, NULL, NULL, NULL, 15, '2026-12-29 14:08:19.095306+05:30', '2026-12-29 14:08:19.095306+05:30');
INSERT INTO public.depths VALUES (16, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (16, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (16, 'pipeline', NULL, NULL, NULL, NULL, NULL, 16, '2026-12-29 14:08:19.533436+05:30', '2026-12-29 14:08:19.533436+05:30');
INSERT INTO public.depths VALUES (17, 'stat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (17, 'scan', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.depths VALUES (17, 'pipeline', NULL, NULL, NULL, NULL, NULL, 17, '2026-12-29 14:08:19.664052+05:30', '2026-12-29 14:08:19.664052+05:30');
INSERT INTO public.depths VALUES (1, 'scan', NULL, NULL, NULL, NULL, NULL, 18, '2026-12-29 14:08:20.954387+05:30', NULL);
INSERT INTO public.depths VALUES (2, 'scan', NULL, NULL, NULL, NULL, NULL, 19, '2026-12-29 14:08:21.021441+05:30', NULL);
INSERT INTO public.depths VALUES (1, 'pipeline', NULL, NULL, NULL, NULL, NULL, 20, '2026-12-29 14:08:26.530503+05:30', '2026-12-29 14:08:26.530503+05:30');
INSERT INTO public.findings VALUES (3, 0, 'split_overlap', 'error', '1 of 1 record (100%) are also in train, above `max_overlap` of 0.0. For example: test-00000-of-00001 record 0 equals train-00000-of-00001 record 0.', 'test', 'test-00000-of-00001', 0, NULL, 1);
INSERT INTO public.findings VALUES (4, 0, 'oddity', 'warning', 'Feature `label` has no examples of 6 classes: 4, 5, 6, 7, 8, 9.', 'train', NULL, NULL, NULL, 1);
INSERT INTO public.findings VALUES (5, 0, 'file_unexpected', 'warning', 'labels.csv is not imagefolder data, so it was not audited.', NULL, 'labels.csv', NULL, NULL, 1);
INSERT INTO public.findings VALUES (6, 0, 'file_unexpected', 'warning', 'a.png is in no split, so it was not audited.', NULL, 'a.png', NULL, NULL, 1);
INSERT INTO public.findings VALUES (6, 1, 'file_unexpected', 'warning', 'b.png is in no split, so it was not audited.', NULL, 'b.png', NULL, NULL, 1);
INSERT INTO public.findings VALUES (6, 2, 'file_unexpected', 'warning', 'c.png is in no split, so it was not audited.', NULL, 'c.png', NULL, NULL, 1);
INSERT INTO public.findings VALUES (7, 0, 'file_unexpected', 'warning', 'data/unsupervised-00000-of-00001.parquet is in no split, so it was not audited.', NULL, 'data/unsupervised-00000-of-00001.parquet', NULL, NULL, 1);
INSERT INTO public.findings VALUES (12, 0, 'record_undecodable', 'note', 'train-00000-of-00001 record 3: it does not parse as a tf.Example. Replace or remove it. Waived: known', 'train', 'train-00000-of-00001', 3, 1698, 1);
INSERT INTO public.findings VALUES (13, 0, 'split_overlap', 'warning', '2 of 2 records (100%) are also in test. For example: val/cat/0.png equals test/cat/0.png; val/cat/up/other/cat/0.png equals test/cat/up/other/cat/0.png.', 'val', 'val/cat/0.png', NULL, NULL, 2);
INSERT INTO public.findings VALUES (14, 0, 'file_unexpected', 'warning', 'notes.txt is in no split, so it was not audited.', NULL, 'notes.txt', NULL, NULL, 1);
INSERT INTO public.findings VALUES (17, 0, 'file_unexpected', 'warning', 'metadata.csv is not imagefolder data, so it was not audited.', NULL, 'metadata.csv', NULL, NULL, 1);
INSERT INTO public.findings VALUES (18, 0, 'file_changed', 'error', 'train-00000-of-00002 differs from the baseline: its bytes changed although its size and time are unchanged, as with silent corruption. Restore it or, if the change is meant, run `auditor accept`.', 'train', 'train-00000-of-00002', NULL, NULL, 1);
INSERT INTO public.findings VALUES (19, 0, 'size_mismatch', 'error', 'Expected 8, found 7 (1 short). That is the baseline''s size. If the change is meant, run `auditor accept`.', 'train', NULL, NULL, NULL, 1);
INSERT INTO public.findings VALUES (19, 1, 'file_corrupt', 'error', 'train-00001-of-00002 fails its checksum in record 0, at byte 0. Restore the file from a good copy.', 'train', 'train-00001-of-00002', 0, 0, 1);
INSERT INTO public.findings VALUES (19, 2, 'file_changed', 'error', 'train-00001-of-00002 differs from the baseline: its bytes changed although its size and time are unchanged, as with silent corruption.', 'train', 'train-00001-of-00002', NULL, NULL, 1);
INSERT INTO public.incident_events VALUES (1, 1, '2026-12-29 14:08:15.554444+05:30', 'opened', 'test: 1 of 1 record (100%) are also in train, above `max_overlap` of 0.0', 3);
INSERT INTO public.incident_events VALUES (2, 2, '2026-12-29 14:08:21.005035+05:30', 'opened', 'train: train-00000-of-00002 differs from the baseline: its bytes changed although its size and time are unchanged, as with silent corruption', 18);
INSERT INTO public.incident_events VALUES (3, 3, '2026-12-29 14:08:21.045435+05:30', 'opened', 'train: Expected 8, found 7 (1 short), and 2 more findings', 19);
INSERT INTO public.incident_events VALUES (4, 2, '2026-12-29 14:08:26.559347+05:30', 'resolved', 'Run 20 passed at pipeline depth.', 20);
INSERT INTO public.incident_events VALUES (5, 1, '2026-12-29 14:08:27.215751+05:30', 'acknowledged', 'By root.', NULL);
INSERT INTO public.incidents VALUES (3, 2, 'local', 'failure', 'train: Expected 8, found 7 (1 short), and 2 more findings', '["file_changed", "file_corrupt", "size_mismatch"]', 19, 19, '2026-12-29 14:08:21.043914+05:30', NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.incidents VALUES (2, 1, 'local', 'failure', 'train: train-00000-of-00002 differs from the baseline: its bytes changed although its size and time are unchanged, as with silent corruption', '["file_changed"]', 18, 20, '2026-12-29 14:08:21.00221+05:30', NULL, NULL, '2026-12-29 14:08:26.557774+05:30', NULL, NULL, NULL, true);
INSERT INTO public.incidents VALUES (1, 3, 'local', 'failure', 'test: 1 of 1 record (100%) are also in train, above `max_overlap` of 0.0', '["split_overlap"]', 3, 3, '2026-12-29 14:08:15.551337+05:30', '2026-12-29 14:08:27.213743+05:30', 'root', NULL, NULL, NULL, NULL, false);
INSERT INTO public.runs VALUES (1, 1, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/accepted', 'tfrecord', 'passed', 'passed', false, '2026-12-29 14:08:10.411527+05:30', '2026-12-29 14:08:14.008632+05:30', '57645373e32daf9779561c4f02200e692b74cd745c77bc890f1ca93eb22b574e', NULL, 'f682de48025172fb8f2398aeb46ed236', 'e326af2a352e5a88e537c4dbf648a559', 'b1577069ed5dc3b64998e85a87c89083');
INSERT INTO public.runs VALUES (2, 2, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/broken', 'tfrecord', 'passed', 'passed', false, '2026-12-29 14:08:14.058306+05:30', '2026-12-29 14:08:14.520444+05:30', '52e60185c6b8f92f424dc1462e468340813ebaf005376eaf039fa1e8804f1409', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', 'd02c5123d56796b81ab62892c658e3a0', '84dd423e2b1807843d7c3edf2ac77982');
INSERT INTO public.runs VALUES (3, 3, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/leaky', 'tfrecord', 'failed', 'failed', false, '2026-12-29 14:08:14.542519+05:30', '2026-12-29 14:08:15.521494+05:30', '2752ad5aa02eace75b7d8d96c496de1b8ca9b2d95b0cc62928110e28077ce670', '1 of 1 record (100%) are also in train, above `max_overlap` of 0.0. For example: test-00000-of-00001 record 0 equals train-00000-of-00001 record 0.', '2ae04b1eafb350fc4a25a6599596233a', '53a0dff0a622a847d0725847ec631658', '3b5104c967d8960576a09549869dc097');
INSERT INTO public.runs VALUES (4, 4, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/versions', 'tfds', 'passed', 'passed', false, '2026-12-29 14:08:15.558706+05:30', '2026-12-29 14:08:16.727042+05:30', 'd0d1fe16688a9b80eb1637737562e27095dddb755f4d594c535689b68604ccd0', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '54fde8b9164b78ff61d43814f47b06a2', '75f5a9398f32be849ecfb319b1f2d825');
INSERT INTO public.runs VALUES (5, 5, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/pets', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:16.749686+05:30', '2026-12-29 14:08:17.152709+05:30', 'd7d524a469482238419fcae200252cc687ad40c22382f6df88236fb8e410f5ff', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '1a8e63a5d72bb1adfb1baa354d18f807', 'd440bfc72c1f1b777439a764d520112e');
INSERT INTO public.runs VALUES (6, 6, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/stations', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:17.180633+05:30', '2026-12-29 14:08:17.603364+05:30', '5b6af6cb855a361849f81c9938fbe5bdd6460c872a952ead687766cb705376cb', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '2159df960d88bd96f4a09068cd05bee1', '007c77f798c15464cf32c311edca8dc4');
INSERT INTO public.runs VALUES (7, 7, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/hub', 'parquet', 'passed', 'passed', false, '2026-12-29 14:08:17.624125+05:30', '2026-12-29 14:08:17.844428+05:30', 'efc5e7f59f0e0681462d4be3db0edd5799dd9013761df34e574ac204b7304db3', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '42adb4ee4917558286c444db683b8fdb', 'b87c9c1510da7874afaba20f76269296');
INSERT INTO public.runs VALUES (8, 8, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/staged', 'parquet', 'passed', 'passed', false, '2026-12-29 14:08:17.863915+05:30', '2026-12-29 14:08:17.913675+05:30', '67b7b20540f37dee178c847b4ac2907fa79a19fdc3a17a747a9c946a84014dd9', NULL, '305413ee1ba4bb3dea0ada0d3338e37c', 'ffe44709a693b9cf77f77ba6afed33b4', 'b87c9c1510da7874afaba20f76269296');
INSERT INTO public.runs VALUES (9, 9, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/feed', 'tfrecord', 'passed', 'passed', false, '2026-12-29 14:08:17.930554+05:30', '2026-12-29 14:08:18.104073+05:30', 'f22e91073f8ff530934ee81e94905fcd418f571f25be535409a3aaa56ae2c6f2', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', 'b1fff5049479bbe374de3b0ccceeda51', '9d37723a9c34f4c749807ebc66b4fa60');
INSERT INTO public.runs VALUES (10, 10, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/sparse', 'csv', 'passed', 'passed', false, '2026-12-29 14:08:18.125826+05:30', '2026-12-29 14:08:18.251951+05:30', '59133ea0fd46bceee08e30be6cb7334e6c866fb769fef74173cac633e06dee31', NULL, '7220086834b2ba0611424e0f4c3311bf', '963b3c6e528062868114462269742796', '2dd569035ea225e01f73931edc54818d');
INSERT INTO public.runs VALUES (11, 11, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/bag', 'jsonl', 'passed', 'passed', false, '2026-12-29 14:08:18.272421+05:30', '2026-12-29 14:08:18.374188+05:30', '01574e669d413bc6d1e9e7350f0577e09fcf8b17f5dcb2f15b1bcb7899c17d01', NULL, '7a8933302b210cae49e87c9dbb59505e', '6c5bbbf9eeddd93e3f1e4ba8a34f76f2', 'e7761c534d954447eddd475cb954e3ac');
INSERT INTO public.runs VALUES (12, 12, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/waived', 'tfrecord', 'passed', 'passed', false, '2026-12-29 14:08:18.389929+05:30', '2026-12-29 14:08:18.590766+05:30', '3c4edc57a5051aa2d774db0495dd322138ef12f9bc4b34b441c8192ae055a7a3', NULL, '55ad145b871421cfed3a2f6101bc9335', '40a2e6fef13d47d28a4f48660f4dc373', '2d1a3760fa3d66f207db1e181f193409');
INSERT INTO public.runs VALUES (13, 13, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/linked/set', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:18.613849+05:30', '2026-12-29 14:08:18.791128+05:30', 'c8523479bdeda93c580307409ec783bc2b21e43ba0be4a2ada74298eb3eb2155', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '4800d3537ef036ef88d10bf3841f4573', '6eb709ef8ba114a3d2b420517cb1f74a');
INSERT INTO public.runs VALUES (14, 14, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/tree', 'files', 'passed', 'passed', false, '2026-12-29 14:08:18.813918+05:30', '2026-12-29 14:08:18.899363+05:30', 'a50727dece54a066e43f2501df19d4a30e5913e15e9108d2927cea1464a2671f', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '50c5dcb2d2aec61ee8c4d0a4d0a2ff6d', '87beb6659be58a046e34ab480e2dc99b');
INSERT INTO public.runs VALUES (15, 15, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/masks', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:18.918407+05:30', '2026-12-29 14:08:19.095306+05:30', 'c847ad62b25f5bce06dd2d8d6bb26c44e15675d6e4cffe4590703b96bb7ddfaf', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', '29a19aac4a5b07dcf11e90020eaa61b7', '6cdfa0e04e132598b2a48fbcc47c1404');
INSERT INTO public.runs VALUES (16, 16, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/boxes', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:19.115241+05:30', '2026-12-29 14:08:19.533436+05:30', '6c73089f3e0dc03304f1ce6f581a65125843e4dd78545421aa8c34e4dcdc12fa', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', 'ec25d7f89535b79390389ad5874f32fc', '1e13515831bc565e7c58de8d276d0072');
INSERT INTO public.runs VALUES (17, 17, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/listed', 'imagefolder', 'passed', 'passed', false, '2026-12-29 14:08:19.548352+05:30', '2026-12-29 14:08:19.664052+05:30', 'ff72e1048f139ab1cf0d8a64cd916b0f7007eed166b6fce21cda064ebebeaad8', NULL, 'e691608979cd4f3a913bb3a16cbc21b5', 'fdcdf3519b8c81e77260640f4be953f3', '54460f07ae6486dd8aec6b3d5ef0a42c');
INSERT INTO public.runs VALUES (18, 1, 'scan', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/accepted', 'tfrecord', 'failed', 'failed', false, '2026-12-29 14:08:20.841694+05:30', '2026-12-29 14:08:20.954387+05:30', '64bb628888cd34933f9c1b4e66da49c1dcec6c90440758b54e14ff065d1007cb', NULL, 'f682de48025172fb8f2398aeb46ed236', '377a6e52eb9297a9d1183d08365472f1', 'd3bd2ccaf662715bb994cf9664003a79');
INSERT INTO public.runs VALUES (19, 2, 'scan', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/broken', 'tfrecord', 'failed', 'failed', false, '2026-12-29 14:08:21.011334+05:30', '2026-12-29 14:08:21.021441+05:30', '4a95fccd97903d14acec9bd65ae8e59033c4ba8b7dd7a3a627d5f010d5dcc06b', 'train-00001-of-00002 fails its checksum in record 0, at byte 0. Restore the file from a good copy.', 'e691608979cd4f3a913bb3a16cbc21b5', 'c9245f38e428d77531bfa26a116a1f97', '7d0eae43728c6824558f7a9c391e934a');
INSERT INTO public.runs VALUES (20, 1, 'pipeline', true, 'done', 'command', NULL, 0, NULL, NULL, NULL, NULL, '/srv/datasets/accepted', 'tfrecord', 'passed', 'passed', false, '2026-12-29 14:08:23.178265+05:30', '2026-12-29 14:08:26.530503+05:30', '64bb628888cd34933f9c1b4e66da49c1dcec6c90440758b54e14ff065d1007cb', NULL, 'f682de48025172fb8f2398aeb46ed236', '377a6e52eb9297a9d1183d08365472f1', '4d5eb10a2f5a53f56ed5dda7cf212bcc');
INSERT INTO public.splits VALUES (1, 0, 'train', 'passed', 8, 'registry', false, 8, true, 2, 4528, 1, '4920ec3cb914853b41a2f7b95da877eb47f75bfa2e936dd540adff24f5eb888c');
INSERT INTO public.splits VALUES (2, 0, 'train', 'passed', NULL, NULL, false, 8, true, 2, 4528, 1, 'bde7d997eb1cf6217333b37cdbe87a138dd908fd5267a124f8857f09bfdc06f6');
INSERT INTO public.splits VALUES (3, 0, 'test', 'failed', NULL, NULL, false, 1, true, 1, 566, 1, '4d809df38e6ea991bd65fe0cc2431c8f6ba830fad32faea962fdea13aa30533b');
INSERT INTO public.splits VALUES (3, 1, 'train', 'passed', NULL, NULL, false, 4, true, 1, 2264, 1, '6a0205fb6e6191e79ce091c925a12adf39903b455c9b03eff87c998603d8153f');
INSERT INTO public.splits VALUES (4, 0, 'train', 'passed', 4, 'metadata', false, 4, true, 4, 2264, 1, '24db6ea9144ee5203a74d88061dbf20c72033e88ed907cf6a48272113ffad61d');
INSERT INTO public.splits VALUES (4, 1, 'test', 'passed', 10, 'metadata', false, 10, true, 1, 5660, 1, '32b52e58f7a22288c4d8318468705163f1b576896c03e1fb4522995bf4d52f50');
INSERT INTO public.splits VALUES (5, 0, 'train', 'passed', NULL, NULL, false, 2, true, 2, 1024, 1, '8f82acda5595543bffe0eb38f65963dae19b9cd0e853e0099a3dd15143e3dc5d');
INSERT INTO public.splits VALUES (5, 1, 'val', 'passed', NULL, NULL, false, 2, true, 2, 1024, 1, '7e01ec6b191dcc2cf1b941c1f4e2609fa75baf0c2bacd87728f46a803322f36c');
INSERT INTO public.splits VALUES (6, 0, 'train', 'passed', NULL, NULL, false, 1, true, 1, 512, 1, '870185250909893063b29212720ee742999e784a44033bb327f692b2fc789e40');
INSERT INTO public.splits VALUES (7, 0, 'train', 'passed', NULL, NULL, false, 4, true, 2, 1158, 1, '7ddcda67ff74f72d80000cb9eae3e988a892cf5f70ecd1ae0ec2d81f449d8042');
INSERT INTO public.splits VALUES (8, 0, 'train', 'passed', 4, 'registry', false, 4, true, 2, 1004, 1, 'f5463fdddb82a3ab517dec02fd87e11cc8e6e0062df1538f4cd50e479cab0c9b');
INSERT INTO public.splits VALUES (9, 0, 'train', 'passed', NULL, NULL, false, 4, true, 2, 2264, 1, '0cf51bf4ad2dc96a8a88577b21584c969ffb244c6c489e262e8ae8cfaecb0eaf');
INSERT INTO public.splits VALUES (10, 0, 'train', 'passed', NULL, NULL, false, 2, true, 1, 20, 1, '554618bc2ba48944a2833b3d4da18e024a412d2c7badcaf1a05d1ed5239f543f');
INSERT INTO public.splits VALUES (11, 0, 'train', 'passed', NULL, NULL, false, 1, true, 1, 9, 1, '1986544a1b9b26eb80a1edaadb1c75de1d35d865a47edf8836fb1bda940d0329');
INSERT INTO public.splits VALUES (12, 0, 'train', 'passed', NULL, NULL, false, 7, true, 1, 3980, 1, '5c4c84de3632c9c612483fa43d1edce0096caa4e0410431e5ce9cdc521273c90');
INSERT INTO public.splits VALUES (13, 0, 'test', 'passed', NULL, NULL, false, 2, true, 1, 1024, 1, '8d7bc14cd34167dbf400063e0c19e5c66263bb414609f3a924a3c3a96edde057');
INSERT INTO public.splits VALUES (13, 1, 'val', 'passed', NULL, NULL, false, 2, true, 1, 1024, 1, '8d7bc14cd34167dbf400063e0c19e5c66263bb414609f3a924a3c3a96edde057');
INSERT INTO public.splits VALUES (14, 0, 'train', 'passed', NULL, NULL, false, 3, true, 1, 35, 1, '6eed81f67af959e18d5006bc610e68e5c5f29fe896f1cac2fd644e9f156cf602');
INSERT INTO public.splits VALUES (15, 0, 'train', 'passed', NULL, NULL, false, 4, true, 2, 4768, 1, 'c1618718685b264e72307422e7dcf2a6254c0d1b1b69ba3d5fda112e80b770d1');
INSERT INTO public.splits VALUES (16, 0, 'train', 'passed', NULL, NULL, false, 1, true, 1, 1292, 1, '43d6c96ee8b92e2914663ba82f06a8082a2ba3aca2259f64e708436b199d0750');
INSERT INTO public.splits VALUES (16, 1, 'val', 'passed', NULL, NULL, false, 1, true, 1, 1274, 1, 'e409c25ec516eae1d9455c27276012bc37cc599d1a5829daaaadb3f735bd41f3');
INSERT INTO public.splits VALUES (17, 0, 'train', 'passed', NULL, NULL, false, 2, true, 1, 1024, 1, '50ec64dbfd772e6f793ce1d485a2c6ac713f0c37cb386ba646d58bf91cf4dee4');
INSERT INTO public.splits VALUES (18, 0, 'train', 'failed', 8, 'registry', false, 8, true, 2, 4528, NULL, 'a78c4509ec9fd1b7b35c3e9a4d683bd4a2183edf115e2e978acd148e6a996690');
INSERT INTO public.splits VALUES (19, 0, 'train', 'failed', 8, 'baseline', false, 7, true, 2, 4528, NULL, '1022bd1dec0384976d9ddba44499cad0c2ee8a2bf6a9af3cbb77457f195b9c4b');
INSERT INTO public.splits VALUES (20, 0, 'train', 'passed', 8, 'registry', false, 8, true, 2, 4528, 1, 'a78c4509ec9fd1b7b35c3e9a4d683bd4a2183edf115e2e978acd148e6a996690');
SELECT pg_catalog.setval('public.baselines_id_seq', 16, true);
SELECT pg_catalog.setval('public.copies_id_seq', 17, true);
SELECT pg_catalog.setval('public.incident_events_id_seq', 5, true);
SELECT pg_catalog.setval('public.incidents_id_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, false);
SELECT pg_catalog.setval('public.runs_id_seq', 20, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT pk_baselines PRIMARY KEY (id);
ALTER TABLE ONLY public.blob_parts
    ADD CONSTRAINT pk_blob_parts PRIMARY KEY (whole, part);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT pk_blobs PRIMARY KEY (digest);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT pk_checkpoints PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.copies
    ADD CONSTRAINT pk_copies PRIMARY KEY (id);
ALTER TABLE ONLY public.daemons
    ADD CONSTRAINT pk_daemons PRIMARY KEY (name);
ALTER TABLE ONLY public.depths
    ADD CONSTRAINT pk_depths PRIMARY KEY (copy_id, depth);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT pk_findings PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.incident_events
    ADD CONSTRAINT pk_incident_events PRIMARY KEY (id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT pk_incidents PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT pk_outbox PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT pk_runs PRIMARY KEY (id);
ALTER TABLE ONLY public.splits
    ADD CONSTRAINT pk_splits PRIMARY KEY (run_id, "position");
CREATE INDEX history_of_copy ON public.runs USING btree (copy_id, finished_at);
CREATE INDEX incidents_to_announce ON public.incidents USING btree (settled, site);
CREATE INDEX ix_baselines_copy_id ON public.baselines USING btree (copy_id);
CREATE INDEX ix_baselines_run_id ON public.baselines USING btree (run_id);
CREATE INDEX ix_baselines_snapshot ON public.baselines USING btree (snapshot);
CREATE INDEX ix_blob_parts_part ON public.blob_parts USING btree (part);
CREATE INDEX ix_incident_events_incident_id ON public.incident_events USING btree (incident_id);
CREATE INDEX ix_incidents_copy_id ON public.incidents USING btree (copy_id);
CREATE UNIQUE INDEX one_copy_per_site ON public.copies USING btree (dataset, site);
CREATE UNIQUE INDEX one_open_incident ON public.incidents USING btree (copy_id, kind) WHERE (resolved_at IS NULL);
CREATE UNIQUE INDEX one_run_per_lane ON public.runs USING btree (copy_id, deep) WHERE (state = 'running'::text);
CREATE INDEX queue ON public.runs USING btree (copy_id, depth) WHERE (state <> 'done'::text);
CREATE INDEX runs_of_details ON public.runs USING btree (details) WHERE (details IS NOT NULL);
CREATE INDEX runs_of_snapshot ON public.runs USING btree (snapshot) WHERE (snapshot IS NOT NULL);
CREATE UNIQUE INDEX slot_fires_once ON public.runs USING btree (copy_id, depth, slot);
CREATE INDEX undelivered ON public.outbox USING btree (site) WHERE (sent_at IS NULL);
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT fk_baselines_copy_id FOREIGN KEY (copy_id) REFERENCES public.copies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT fk_baselines_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT fk_baselines_snapshot FOREIGN KEY (snapshot) REFERENCES public.blobs(digest);
ALTER TABLE ONLY public.blob_parts
    ADD CONSTRAINT fk_blob_parts_part FOREIGN KEY (part) REFERENCES public.blobs(digest);
ALTER TABLE ONLY public.blob_parts
    ADD CONSTRAINT fk_blob_parts_whole FOREIGN KEY (whole) REFERENCES public.blobs(digest) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT fk_checkpoints_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.depths
    ADD CONSTRAINT fk_depths_copy_id FOREIGN KEY (copy_id) REFERENCES public.copies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT fk_findings_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.incident_events
    ADD CONSTRAINT fk_incident_events_incident_id FOREIGN KEY (incident_id) REFERENCES public.incidents(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT fk_incidents_copy_id FOREIGN KEY (copy_id) REFERENCES public.copies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT fk_runs_copy_id FOREIGN KEY (copy_id) REFERENCES public.copies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT fk_runs_details FOREIGN KEY (details) REFERENCES public.blobs(digest);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT fk_runs_snapshot FOREIGN KEY (snapshot) REFERENCES public.blobs(digest);
ALTER TABLE ONLY public.splits
    ADD CONSTRAINT fk_splits_run_id FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
